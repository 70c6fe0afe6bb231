"""Patches that replace an attribute or an entry. Building one changes nothing.

A plan makes a patch once its module is imported, and sends the patch's wrapper through a gate,
which decides at each call whether the wrapper runs.

Other libraries patch the same places. So a wrapper calls whatever it found there, and one that
has since been wrapped itself is not removed but passes calls straight through.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any, Protocol

from .._kernels import set_class_attribute

_ABSENT = object()
_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class Patch(Protocol):
    """Either method can be cut short, so `revert` undoes as much as is there."""

    def apply(self) -> None: ...

    def revert(self) -> None: ...


Original = Callable[..., Any]  # What a patch has found in its place.
Wrapper = Callable[..., Any]  # It gets the original, and then the original's arguments.
Gate = Callable[[Wrapper], Wrapper]
Plan = Callable[[Any, Gate], Patch | list[Patch]]


def call_through(original: Original, /, *args: Any, **kwargs: Any) -> Any:
    """For a function that needs only the gate."""
    return original(*args, **kwargs)


class SetEntry:
    """Gives a dict a new value for one key."""

    def __init__(self, entries: Any, key: Any, value: Any) -> None:
        self._entries, self._key, self.value = entries, key, value
        self._previous, self.is_applied = entries.get(key, _ABSENT), False

    def apply(self) -> None:
        self.is_applied = True
        self._store(self.value)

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
        else:
            set_class_attribute(owner, name, value)


def wrap(
    path: str, wrapper: Wrapper = call_through, default: Callable[..., Any] | None = None
) -> Plan:
    """Replace a module's function or method, such as `Doc.to_dict`.

    `default` is the original of a special method that the class may lack.
    """

    def plan(module: Any, gate: Gate) -> Patch:
        *owners, name = path.split(".")
        owner = functools.reduce(getattr, owners, module)
        original = getattr(owner, name, default) if default else getattr(owner, name)
        return _wrapping(SetAttribute(owner, name, None), original, gate(wrapper))

    return plan


def wrap_setstate(owner: str, wrapper: Wrapper) -> Plan:
    return wrap(f"{owner}.__setstate__", wrapper, default=_set_state)


def _set_state(holder: Any, state: Any) -> None:
    """What pickle does with an object whose class has no `__setstate__`."""
    attributes, slots = state if isinstance(state, tuple) else (state, None)
    if attributes:
        vars(holder).update(attributes)
    for name, value in (slots or {}).items():
        setattr(holder, name, value)


def copy_plainly(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """A copy that does not go by way of pickling, which we change. With `memo`, a deep one."""
    twin = object.__new__(type(value))
    vars(twin).update(vars(value) if memo is None else copy.deepcopy(vars(value), memo))
    return twin


def wrap_entry(place: Callable[[Any], tuple[Any, Any]], wrapper: Wrapper) -> Plan:
    """As `wrap`, for a function in a dict. `place` finds the dict and the key from the module."""

    def plan(module: Any, gate: Gate) -> Patch:
        entries, key = place(module)
        return _wrapping(SetEntry(entries, key, None), entries[key], gate(wrapper))

    return plan


def _wrapping(patch: SetEntry, original: Original, wrapper: Wrapper) -> Patch:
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
