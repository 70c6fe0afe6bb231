"""Calls back when a module has finished importing, before any other thread can use it."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Spares every start of Python the import of `typing`.
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Runner = Callable[[ModuleType, Callable[[], None]], None]


class _Watcher:
    """A meta path finder that finds nothing itself, but wraps the loader that others find."""

    def __init__(self) -> None:
        self.is_wanted: Callable[[str], bool] = lambda name: False
        self.callback: Callable[[str], None] | None = None
        self.runner: Runner | None = None
        # For each module whose import we see: whether its code has run to the end.
        self.has_run: dict[str, bool] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders = list(sys.meta_path)
        if not self.is_wanted(name) or self not in finders:
            return None
        for finder in finders[finders.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None

    def finished(self, name: str) -> None:
        self.has_run[name] = True
        if callback := self.callback:
            callback(name)


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: Any) -> Any:
        _watcher.has_run[spec.name] = False
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        if runner := _watcher.runner:
            runner(module, lambda: self._loader.exec_module(module))
        else:
            self._loader.exec_module(module)
        _watcher.finished(name)


_watcher = _Watcher()


def watch(
    is_wanted: Callable[[str], bool], callback: Callable[[str], None], runner: Runner | None = None
) -> None:
    """Call `callback`, in place of any earlier one, with the name of each wanted module.

    Before that, `runner` gets the empty module and the function that runs its code.
    """
    _watcher.is_wanted, _watcher.callback, _watcher.runner = is_wanted, callback, runner
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
    for name in filter(is_wanted, list(sys.modules)):
        if name not in _watcher.has_run and _is_running(name):
            _follow(sys.modules[name].__spec__)


def stop() -> None:
    _watcher.callback = _watcher.runner = None
    # A new list, because removing an item would make another thread's import skip a finder.
    sys.meta_path = [finder for finder in sys.meta_path if finder is not _watcher]


def is_imported(name: str) -> bool:
    """Whether the module's own code has run to its end."""
    has_run = _watcher.has_run.get(name, False)
    return sys.modules.get(name) is not None and (has_run or not _is_running(name))


def _is_running(name: str) -> bool:
    return getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False)


def _follow(spec: Any) -> None:
    """Watch an import that began before we did. Python ends it by clearing a flag on the spec."""
    ordinary = type(spec)

    def set_attribute(spec: Any, attribute: str, value: Any) -> None:
        try:
            if attribute == "_initializing" and not value:
                object.__setattr__(spec, "__class__", ordinary)
                if spec.name in sys.modules:  # A module that raised is gone by now.
                    _watcher.finished(spec.name)
        finally:
            object.__setattr__(spec, attribute, value)

    _watcher.has_run[spec.name] = False
    spec.__class__ = type(ordinary.__name__, (ordinary,), {"__setattr__": set_attribute})
