"""Lets one module import although a library that it asks for is absent.

What the module took while it was importing, it keeps. Nobody else sees any of it.
"""

import builtins
import contextlib
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

# For each module that may be asked for, the names that we supply.
Substitutes = Mapping[str, Mapping[str, Any]]


class _Substitute:
    """Any other name is the real module's."""

    def __init__(self, module: str, names: Mapping[str, Any]) -> None:
        vars(self).update(names, _module=module)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self._module), name)


@contextlib.contextmanager
def in_python_module(module: ModuleType, substitutes: Substitutes) -> Iterator[None]:
    """For the time in which the module's code runs, it has an `__import__` of its own."""

    def private_import(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        wanted = name if fromlist else name.partition(".")[0]
        if level == 0 and wanted in substitutes:
            return _Substitute(wanted, substitutes[wanted])
        return builtins.__import__(name, globals, locals, fromlist, level)

    private = vars(module)["__builtins__"] = {**vars(builtins), "__import__": private_import}
    try:
        yield
    finally:
        private["__import__"] = builtins.__import__  # Its functions have kept this dict.
        vars(module)["__builtins__"] = vars(builtins)


@contextlib.contextmanager
def in_compiled_module(substitutes: Substitutes) -> Iterator[None]:
    """Compiled code looks only in `sys.modules`, so they are there while it imports."""
    for name, contents in substitutes.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(contents)
    try:
        yield
    finally:
        for name in substitutes:
            del sys.modules[name]
