"""The tag before each msgpack value, which gives its kind and size. Reading one builds nothing."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

MAP, LIST, BYTES, OTHER = "map", "list", "bytes", "other"
CONTAINERS = (MAP, LIST)


class _Marker(NamedTuple):
    """What a tag's first byte says."""

    kind: str
    width: int = 0  # Of the length that follows it.
    length: int = 0  # To be added to that one.


_MARKERS = [
    *[_Marker(OTHER)] * 128,  # 0 to 127
    *(_Marker(kind, 0, count) for kind in (MAP, LIST) for count in range(16)),
    *(_Marker(OTHER, 0, length) for length in range(32)),  # Short strings
    *[_Marker(OTHER)] * 4,  # nil, a spare one, false and true
    *(_Marker(BYTES, width) for width in (1, 2, 4)),
    *(_Marker(OTHER, width, 1) for width in (1, 2, 4)),  # Extensions, whose code takes a byte
    *(_Marker(OTHER, 0, length) for length in (4, 8, *(1, 2, 4, 8) * 2)),  # Numbers
    *(_Marker(OTHER, 0, 1 + length) for length in (1, 2, 4, 8, 16)),  # Short extensions
    *(_Marker(OTHER, width) for width in (1, 2, 4)),  # Strings
    *(_Marker(kind, width) for kind in (LIST, MAP) for width in (2, 4)),
    *[_Marker(OTHER)] * 32,  # -32 to -1
]


def walk(data: bytes | memoryview) -> Iterator[tuple[str, int, int, int]]:
    """Each value's kind, where its tag and its content start, and its length.

    A container's length counts its items or pairs, which come next, and any other counts bytes.
    Nothing is checked, so a length may reach past the end.
    """
    at, end = 0, len(data)
    while at < end:
        kind, width, length = _MARKERS[data[at]]
        start = at + 1 + width
        if width:
            length += int.from_bytes(data[at + 1 : start], "big")
        yield kind, at, start, length
        at = start if kind in CONTAINERS else start + length


def next_in(read: Callable[[int], bytes]) -> tuple[str | None, int]:
    """Takes one tag from a stream, and gives its kind and length. At the end there is no kind."""
    if not (tag := read(1)):
        return None, 0
    kind, _, _, length = next(walk(tag + read(_MARKERS[tag[0]].width)))
    return kind, length


def first_kind(data: bytes | memoryview) -> str | None:
    return _MARKERS[data[0]].kind if len(data) else None
