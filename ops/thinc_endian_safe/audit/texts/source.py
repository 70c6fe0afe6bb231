"""The bytes of a file, a pipe or standard input, unzipped. It never seeks."""

import contextlib
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

_GZIP_MAGIC = b"\x1f\x8b"
# Real texts shrink 3 to 30 times, and only one line repeated over and over passes 200.
_ALWAYS_ALLOWED, _MAX_RATIO = 16 * 2**20, 200


def is_standard_input(path: Path) -> bool:
    return str(path) in ("-", "/dev/stdin")


def is_stream(path: Path) -> bool:
    return is_standard_input(path) or not path.is_file()


class _Counting(io.RawIOBase):
    """Gives `head` and then the rest, since a pipe cannot be wound back after a look."""

    def __init__(self, read: Callable[[int], bytes], head: bytes = b"") -> None:
        self._read, self._head, self.count = read, head, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head[: len(buffer)] or self._read(len(buffer))
        self._head = self._head[len(data) :]
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


def rejoined(head: bytes, rest: BinaryIO) -> BinaryIO:
    return io.BufferedReader(_Counting(rest.read, head))


class Source:
    def __init__(self, file: BinaryIO, size: int) -> None:
        """`size` is 0 if it is not known."""
        head = file.read(len(_GZIP_MAGIC))
        self._stored, self._size = _Counting(file.read, head), size
        self.is_gzip = head == _GZIP_MAGIC
        self._content = self._stored
        if self.is_gzip:
            self._gzip = gzip.GzipFile(fileobj=io.BufferedReader(self._stored))
            self._content = _Counting(self._unzip)
        self.content: BinaryIO = io.BufferedReader(self._content)

    def size(self) -> int:
        """As stored. For a pipe, so far."""
        return max(self._size, self._stored.count)

    def progress(self) -> float:
        return self._stored.count / self.size() if self._size else 0.0

    def _unzip(self, size: int) -> bytes:
        if self._content.count > _ALWAYS_ALLOWED + _MAX_RATIO * self._stored.count:
            raise ValueError(
                f"it decompresses to more than the limit of {_MAX_RATIO} times its size. "
                "If it is sound, unzip it first."
            )
        try:
            return self._gzip.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"the gzip file is truncated or corrupt: {error}") from None


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Source]:
    if not is_standard_input(path):
        with path.open("rb") as file:
            yield Source(file, 0 if is_stream(path) else path.stat().st_size)
    elif sys.stdin is None:
        raise ValueError("it is closed")
    else:
        yield Source(sys.stdin.buffer, 0)
