"""Finds the column, or the JSON key, that holds the texts."""

from collections.abc import Sequence

DEFAULT = "text"
_LISTED, _LISTED_CHARACTERS = 40, 40


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """Case and the spaces around a name count only where they tell two names apart."""
    key = wanted.strip().casefold()
    loose = [at for at, name in enumerate(names) if name.strip().casefold() == key]
    return [at for at in loose if names[at] == wanted] or loose


def listed(names: Sequence[str]) -> str:
    shown = [
        repr(name[:_LISTED_CHARACTERS] + "..." * (len(name) > _LISTED_CHARACTERS))
        for name in names[:_LISTED]
    ]
    more = f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)
    return (", ".join(shown) or "none") + more
