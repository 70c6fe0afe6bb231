"""SHA-256 digests that are the same in both byte orders."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy

from ..byteorder import to_little

_PIECE_BYTES = 2**18


def pieces(array: Any) -> Iterator[memoryview]:
    """The values' little-endian bytes in C order, without a copy of them all."""
    array = numpy.atleast_1d(numpy.asarray(array))
    if array.ndim > 1 and array[:1].nbytes > _PIECE_BYTES:
        for row in array:
            yield from pieces(row)
        return
    step = max(_PIECE_BYTES * len(array) // max(array.nbytes, 1), 1)
    for start in range(0, len(array) if array.size else 0, step):
        yield numpy.ascontiguousarray(to_little(array[start : start + step])).view("uint8").data


def of_array(array: Any) -> str:
    digest = hashlib.sha256()
    for piece in pieces(array):
        digest.update(piece)
    return digest.hexdigest()


def of_file(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            digest.update(piece)
    return digest.hexdigest()
