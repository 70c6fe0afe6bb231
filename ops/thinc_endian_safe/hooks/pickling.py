"""What pickle does with an object whose class has no `__getstate__` or `__setstate__`."""

from typing import Any


def get_state(holder: Any) -> Any:
    names = [name for cls in type(holder).__mro__ for name in vars(cls).get("__slots__", ())]
    slots = {
        name: getattr(holder, name)
        for name in names
        if name not in ("__dict__", "__weakref__") and hasattr(holder, name)
    }
    attributes = getattr(holder, "__dict__", None) or None
    return (attributes, slots) if slots else attributes


def set_state(holder: Any, state: Any) -> None:
    attributes, slots = state if isinstance(state, tuple) else (state, None)
    if attributes:
        vars(holder).update(attributes)
    for name, value in (slots or {}).items():
        setattr(holder, name, value)
