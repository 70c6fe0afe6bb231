"""The kinds of change that a hook can make. Building one changes nothing; each can be undone."""

import ctypes
import functools
import gc
from collections.abc import Callable
from types import FunctionType
from typing import Any, Protocol

_ABSENT = object()
_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class Patch(Protocol):
    def apply(self) -> None: ...

    def revert(self) -> None: ...


class SetAttribute:
    """Gives a class, a module or an object a new value for one attribute."""

    def __init__(self, owner: Any, name: str, value: Any) -> None:
        self._owner, self._name, self._value = owner, name, value
        self._previous: Any = _ABSENT

    def apply(self) -> None:
        self._previous = vars(self._owner).get(self._name, _ABSENT)
        _assign(self._owner, self._name, self._value)

    def revert(self) -> None:
        if self._previous is _ABSENT:
            delattr(self._owner, self._name)
        else:
            _assign(self._owner, self._name, self._previous)


def _assign(owner: Any, name: str, value: Any) -> None:
    if not (isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE):
        setattr(owner, name, value)
    elif name in vars(owner) and not name.startswith("__"):
        # A compiled class refuses setattr, but its ordinary methods live in a dict all the same.
        gc.get_referents(vars(owner))[0][name] = value
        ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(owner)
    else:
        raise AttributeError(f"{name} is not an ordinary method of {owner.__name__}")


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> Patch:
    """Replace a function or method with `wrapper`, which gets the original as first argument."""
    original = getattr(owner, name)

    # The copied name matters: it is what a pickle of the function records.
    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    return SetAttribute(owner, name, wrapped)


def _trampoline(*args: Any, _target: Any, **kwargs: Any) -> Any:
    return _target(*args, **kwargs)


class Redirect:
    """Like `wrap`, but the function object stays the same.

    Models hold their forward function and pickle it by name, and modules import functions
    from each other. Changing the code inside reaches all of them, whenever they were made.
    """

    def __init__(self, function: Any, wrapper: Callable[..., Any]) -> None:
        if not isinstance(function, FunctionType) or function.__closure__:
            raise TypeError(f"{function!r} is not a plain Python function")
        self._function, self._wrapper = function, wrapper

    def apply(self) -> None:
        function = self._function
        self._original = original = copy_function(function)
        function.__kwdefaults__ = {"_target": functools.partial(self._wrapper, original)}
        function.__code__ = _trampoline.__code__
        # Thinc's data validation reads the signature.
        vars(function)["__wrapped__"] = original

    def revert(self) -> None:
        self._function.__code__ = self._original.__code__
        self._function.__kwdefaults__ = self._original.__kwdefaults__
        del vars(self._function)["__wrapped__"]


def copy_function(function: Any, **substitutes: Any) -> Any:
    """A copy of a function. It sees `substitutes` in place of the globals of those names."""
    unused = set(substitutes) - set(function.__code__.co_names)
    if unused:
        raise AttributeError(f"{function.__qualname__} does not use {', '.join(sorted(unused))}")
    scope = {**function.__globals__, **substitutes} if substitutes else function.__globals__
    twin = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    twin.__kwdefaults__ = function.__kwdefaults__
    twin.__annotations__ = function.__annotations__
    return twin


class Overlay:
    """Stands in for a module, with some names replaced."""

    def __init__(self, module: Any, **replacements: Any) -> None:
        require(module, *replacements)
        vars(self).update(replacements, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class SetEntry:
    """Gives a dict a new value for one key."""

    def __init__(self, entries: Any, key: Any, value: Any) -> None:
        self._entries, self._key, self._value = entries, key, value

    def apply(self) -> None:
        self._previous = self._entries.get(self._key, _ABSENT)
        self._entries[self._key] = self._value

    def revert(self) -> None:
        if self._previous is _ABSENT:
            del self._entries[self._key]
        else:
            self._entries[self._key] = self._previous


def register(registry: Any, name: str, value: Any) -> Patch:
    """Put a value under a name in one of the `catalogue` registries of Thinc or srsly."""
    import catalogue

    return SetEntry(catalogue.REGISTRY, (*registry.namespace, name), value)


def add_method(owner: type, name: str, method: Callable[..., Any]) -> Patch:
    """Give a class a method that it must not have yet: we would be hiding upstream's."""
    if name in vars(owner):
        raise AttributeError(f"{owner.__name__} now has a {name} of its own")
    return SetAttribute(owner, name, method)


def unchanged(value: Any) -> Any:
    return value


def require(owner: Any, *names: str) -> None:
    """Raise now, and not in the middle of a user's call, if upstream lacks what a hook uses."""
    for name in names:
        getattr(owner, name)
