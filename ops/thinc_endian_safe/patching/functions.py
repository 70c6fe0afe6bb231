"""Patches that change the code inside a Python function, and leave the function where it is.

Models hold their forward function and pickle it by name, modules import functions from each
other, and other libraries wrap them. A change inside reaches all of these.
"""

import functools
import gc
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from .patches import Gate, Patch, Plan, SetAttribute, Wrapper, call_through, wrap


def redirect(path: str, wrapper: Wrapper = call_through) -> Plan:
    """As `wrap`, for a function that others hold or pickle."""

    def plan(module: ModuleType, gate: Gate) -> Patch | list[Patch]:
        try:
            patches: list[Patch] = [Redirect(function := defined_in(module, path), gate(wrapper))]
        except TypeError:  # A plain method that is compiled, or has a closure, can be replaced.
            owner, _, name = path.rpartition(".")
            if not (owner and callable(vars(getattr(module, owner)).get(name))):
                raise
            return wrap(path, wrapper)(module, gate)
        # dill before 0.3.8 takes thinc.layers.chain for the function of that name. Unless it finds
        # `forward` there too, it pickles our code in place of the name.
        namesake = vars(module).get(module.__name__.rpartition(".")[2])
        if type(namesake) is FunctionType:
            patches.append(SetAttribute(namesake, path, function))
        return patches

    return plan


def defined_in(module: ModuleType, qualname: str) -> FunctionType:
    """The function that the library's own code defined, under any wrappers that others added."""
    owner, _, name = qualname.rpartition(".")
    current: Any = getattr(getattr(module, owner) if owner else module, name)
    current = getattr(current, "__func__", current)  # A class method.
    if owner:  # The module may only export the class.
        module = sys.modules[getattr(module, owner).__module__]

    def is_it(value: Any) -> bool:
        is_the_modules = type(value) is FunctionType and value.__globals__ is vars(module)
        return is_the_modules and value.__qualname__ == qualname

    if is_it(current):
        return current
    # A wrapper may keep it anywhere, but every function refers to its module's globals.
    found = list(filter(is_it, gc.get_referrers(vars(module))))
    if len(found) != 1:
        raise TypeError(f"{module.__name__}.{qualname} has been replaced by {current!r}")
    return found[0]


def _trampoline(*args: Any, _endian_safe_target: Any, **kwargs: Any) -> Any:
    return _endian_safe_target(*args, **kwargs)


class Redirect:
    """Sends a function's calls to `wrapper`, which gets a copy of it as first argument."""

    def __init__(self, function: FunctionType, wrapper: Callable[..., Any]) -> None:
        if function.__closure__:
            raise TypeError(f"{function.__qualname__} is not a plain Python function")
        self._function, self._original, self._wrapper = function, copy_function(function), wrapper

    def apply(self) -> None:
        function, original = self._function, self._original
        # The old defaults stay, so that another thread can call it between any two of these.
        function.__kwdefaults__ = self._defaults(functools.partial(self._wrapper, original))
        # Thinc's data validation reads the signature, which only the first redirect has found.
        vars(function).setdefault("__wrapped__", original)
        function.__code__ = _trampoline.__code__

    def revert(self) -> None:
        function, original = self._function, self._original
        if function.__code__ in (_trampoline.__code__, original.__code__):
            function.__code__, function.__kwdefaults__ = original.__code__, original.__kwdefaults__
            if vars(function).get("__wrapped__") is original:
                del vars(function)["__wrapped__"]
        else:  # Someone has built on our code since.
            function.__kwdefaults__ = self._defaults(original)

    def _defaults(self, target: Callable[..., Any]) -> dict[str, Any]:
        return {**(self._original.__kwdefaults__ or {}), "_endian_safe_target": target}


def copy_function(function: Any, **substitutes: Any) -> FunctionType:
    """A copy of a function. It sees `substitutes` in place of the globals of those names."""
    scope = {**function.__globals__, **substitutes} if substitutes else function.__globals__
    twin = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    twin.__qualname__ = f"{function.__qualname__}.<copy>"
    twin.__kwdefaults__ = function.__kwdefaults__
    twin.__annotations__ = function.__annotations__
    return twin


def with_stand_ins(function: Any, **by_module: dict[str, Any]) -> FunctionType | None:
    """A copy that sees some names of these modules replaced. None unless its code uses them all."""
    scope, names = function.__globals__, set(by_module).union(*by_module.values())
    if not (names <= set(function.__code__.co_names) and by_module.keys() <= scope.keys()):
        return None
    overlays = {name: Overlay(scope[name], **each) for name, each in by_module.items()}
    return copy_function(function, **overlays)


class Overlay:
    """Stands in for a module in `copy_function`, with some names replaced."""

    def __init__(self, module: Any, **replacements: Any) -> None:
        vars(self).update(replacements, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def unchanged(value: Any, *arguments: Any, **options: Any) -> Any:
    return value
