"""What every reader yields, and its limit."""

from collections.abc import Iterator
from typing import NamedTuple

# Of one line, cell, JSON value or file of a folder. spaCy's own default is a million.
MAX_CHARACTERS = 16_000_000

# Each document's text and place.
Documents = Iterator[tuple[str, str]]


class Text(NamedTuple):
    text: str
    place: str  # Such as "line 7". Never any of the text.
    progress: float


def too_long(place: str) -> ValueError:
    return ValueError(f"{place} is longer than {MAX_CHARACTERS:,} characters")


def is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
