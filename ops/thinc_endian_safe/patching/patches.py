"""Patches that replace an attribute or an entry. Building one changes nothing.

Other libraries patch the same places. So a wrapper calls whatever it found there, and one that
has since been wrapped itself is not removed but passes calls straight through.
"""

import ctypes
import functools
import gc
from collections.abc import Callable
from typing import Any, Protocol

_ABSENT = object()
_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class Patch(Protocol):
    def apply(self) -> None: ...

    def revert(self) -> None: ...


class SetEntry:
    """Gives a dict a new value for one key."""

    def __init__(self, entries: Any, key: Any, value: Any) -> None:
        self._entries, self._key, self.value = entries, key, value
        self.is_applied = False

    def apply(self) -> None:
        self._previous = self._entries.get(self._key, _ABSENT)
        self._store(self.value)
        self.is_applied = True

    def revert(self) -> None:
        self.is_applied = False
        if self._entries.get(self._key, _ABSENT) is self.value:
            self._store(self._previous)

    def _store(self, value: Any) -> None:
        if value is _ABSENT:
            del self._entries[self._key]
        else:
            self._entries[self._key] = value


class SetAttribute(SetEntry):
    """Gives a class, a module or an object a new value for one attribute."""

    def __init__(self, owner: Any, name: str, value: Any) -> None:
        super().__init__(vars(owner), name, value)
        self._owner = owner

    def _store(self, value: Any) -> None:
        owner, name = self._owner, self._key
        if value is _ABSENT:
            delattr(owner, name)
        elif not (isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE):
            setattr(owner, name, value)
        elif name in vars(owner) and not name.startswith("__"):
            # A compiled class refuses setattr, but its ordinary methods live in a dict too.
            gc.get_referents(vars(owner))[0][name] = value
            ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(owner)
        else:
            raise AttributeError(f"{name} is not an ordinary method of {owner.__name__}")


def wrap(
    owner: Any, name: str, wrapper: Callable[..., Any], default: Callable[..., Any] | None = None
) -> Patch:
    """Replace a function or method with `wrapper`, which gets the original as first argument.

    `default` is the original of a special method that the class may lack.
    """
    original = getattr(owner, name, default) if default else getattr(owner, name)
    return _wrapping(SetAttribute(owner, name, None), original, wrapper)


def wrap_entry(entries: Any, key: Any, wrapper: Callable[..., Any]) -> Patch:
    """As `wrap`, for a function that is kept in a dict."""
    return _wrapping(SetEntry(entries, key, None), entries[key], wrapper)


def _wrapping(patch: SetEntry, original: Callable[..., Any], wrapper: Callable[..., Any]) -> Patch:
    # The copied name matters: it is what a pickle of the function records.
    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        if patch.is_applied:
            return wrapper(original, *args, **kwargs)
        return original(*args, **kwargs)

    patch.value = wrapped
    return patch


def catalogue_entry(registry: Any, name: str) -> tuple[dict[Any, Any], tuple[str, ...]]:
    """The dict and the key under which a registry of the `catalogue` library keeps a name."""
    import catalogue

    return catalogue.REGISTRY, (*registry.namespace, name)


def require(owner: Any, *names: str) -> None:
    """Raise now, and not in the middle of a user's call, if upstream lacks what a hook uses."""
    for name in names:
        getattr(owner, name)
