"""Finds the column, or the JSON key, that holds the texts."""

import reprlib
from collections.abc import Sequence
from contextvars import ContextVar

DEFAULT = "text"
are_hidden = ContextVar("are_hidden", default=False)  # A first row may be a text.
_ABRIDGED = reprlib.Repr()
_ABRIDGED.maxlist = _ABRIDGED.maxstring = 40


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """Case and the spaces around a name count only where they tell two names apart."""
    key = wanted.strip().casefold()
    loose = [at for at, name in enumerate(names) if name.strip().casefold() == key]
    return [at for at in loose if names[at] == wanted] or loose


def listed(names: Sequence[str]) -> str:
    return "[not shown]" if are_hidden.get() else _ABRIDGED.repr(list(names))[1:-1] or "none"
