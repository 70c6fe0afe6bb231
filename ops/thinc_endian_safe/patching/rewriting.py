"""Sends some of the method calls in a module's functions through a function of ours.

It edits byte code, so it needs no source. The result finds our function by importing it. So it
needs nothing from the module that it lives in, and a callback that is still due works after the
patch is reverted.
"""

import functools
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from . import bytecode
from .patches import Plan

Router = Callable[..., Any]


def reroute(methods: str, router: Router) -> Plan:
    """Turn each `x.method(...)` into `router(x.method, ...)`. Spaces separate the methods."""
    names = frozenset(methods.split())
    return lambda module, gate: _SwapCode(
        {
            function: _rerouted(function.__code__, _place(function.__code__), names, router)
            for function in _functions_of(module)
            if _mentions(function.__code__, names)
        }
    )


class Routed:
    """`Routed(router)[x]` stands in for `x` while one attribute of it is read."""

    def __init__(self, router: Router) -> None:
        self._router = router

    def __getitem__(self, owner: Any) -> Any:
        return _StandIn((self._router, owner))


class _StandIn(tuple[Router, Any]):
    def __getattribute__(self, name: str) -> Any:
        router, owner = self
        found = getattr(owner, name)
        is_method = getattr(found, "__name__", None) == name
        return functools.partial(router, found) if is_method else found


class _SwapCode:
    def __init__(self, new_code: dict[FunctionType, CodeType]) -> None:
        self.new_code, self._previous = new_code, {each: each.__code__ for each in new_code}

    def apply(self) -> None:
        for function, code in self.new_code.items():
            function.__code__ = code

    def revert(self) -> None:
        for function, code in self.new_code.items():
            if function.__code__ is code:
                function.__code__ = self._previous[function]


def _functions_of(module: Any) -> Iterator[FunctionType]:
    """Those that its own code defined, in its classes too, and under others' wrappers."""
    pending, seen = list(vars(module).values()), set()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, type):
            pending += vars(value).values() if value.__module__ == module.__name__ else ()
        elif isinstance(value, FunctionType):
            if value.__globals__ is vars(module):
                yield value
            pending += filter(callable, _held_by(value))
        elif callable(value) or isinstance(value, classmethod):
            pending.append(getattr(value, "__wrapped__", None))


def _held_by(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # It is empty.
            continue


def _mentions(code: Any, names: frozenset[str]) -> bool:
    return isinstance(code, CodeType) and (
        not names.isdisjoint(code.co_names) or any(_mentions(c, names) for c in code.co_consts)
    )


def _place(code: CodeType) -> object:
    """Code from two files can be equal, and in Python 3.10 code with other line numbers too."""
    return code.co_filename, code.co_linetable


@functools.cache
def _rerouted(code: CodeType, place: object, names: frozenset[str], router: Router) -> CodeType:
    constants = tuple(
        _rerouted(each, _place(each), names, router) if _mentions(each, names) else each
        for each in code.co_consts
    )
    code = code.replace(co_consts=constants)
    if names.isdisjoint(code.co_names):
        return code
    return bytecode.indexing_owners(code, names, f"{_reference(Routed)}({_reference(router)})")


def _reference(value: Any) -> str:
    module = value.__module__
    return ".".join([f"__import__({module!r})", *module.split(".")[1:], value.__name__])
