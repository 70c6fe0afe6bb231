"""Reads large files that are nested in one another without copying them at each level."""

import io
import itertools
from collections.abc import Callable
from typing import Any

from . import msgpack, msgpack_tags

LEAST_BYTES = 2**20  # Anything smaller is simply copied.
_MOST_TAGS = 100_000  # A model has a few thousand. Reading a damaged one must not take long.

_PLACEHOLDER = b"\xd6L"  # The tag of an extension of four bytes, with a code of our own.


def unpack(data: Any, what: str, is_wanted: Callable[[memoryview], bool]) -> Any:
    """As `msgpack.unpack`, but the large fields of bytes that are wanted are views of `data`."""
    whole = memoryview(data)
    kept: list[Any] = []
    views: list[memoryview] = []
    copied_to = 0
    for kind, at, start, length in itertools.islice(msgpack_tags.walk(whole), _MOST_TAGS):
        if kind == msgpack_tags.BYTES and LEAST_BYTES <= length <= len(whole) - start:
            field = whole[start : start + length]
            if is_wanted(field):
                kept += whole[copied_to:at], _PLACEHOLDER, len(views).to_bytes(4, "big")
                views.append(field)
                copied_to = start + length
    if not views:
        return msgpack.unpack(data, what)
    rest = b"".join([*kept, whole[copied_to:]])
    return msgpack.unpack(rest, what, ext_hook=lambda _, index: views[int.from_bytes(index, "big")])


class ViewFile(io.BytesIO):
    """A file that reads from a view, of which BytesIO would make a copy."""

    def __init__(self, view: Any) -> None:
        self._view, self._at = memoryview(view), 0

    def read(self, size: int | None = -1, /) -> bytes:
        end = None if size is None or size < 0 else self._at + size
        data = bytes(self._view[self._at : end])
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_SET and offset < 0:
            raise ValueError(f"negative position {offset}")
        self._at = max(0, offset + (0, self._at, len(self._view))[whence])
        return self._at

    def tell(self) -> int:
        return self._at
