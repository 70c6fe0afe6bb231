"""SHA-256 digests that are the same in both byte orders."""

import hashlib
import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy

from ..byteorder import to_little

_CHUNK_BYTES = 2**22


def of_array(array: Any) -> str:
    """Of the values' little-endian bytes in C order. It copies a few megabytes at a time."""
    digest = hashlib.sha256()
    array = numpy.atleast_1d(array)
    step = max(_CHUNK_BYTES * len(array) // max(array.nbytes, 1), 1)
    for start in range(0, len(array) if array.size else 0, step):
        chunk = numpy.ascontiguousarray(to_little(array[start : start + step]))
        digest.update(chunk.view("uint8").data)
    return digest.hexdigest()


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return of_stream(file)


def of_stream(file: BinaryIO, size: int = sys.maxsize) -> str:
    """Of the next `size` bytes, or as many as there are."""
    digest = hashlib.sha256()
    while chunk := file.read(min(_CHUNK_BYTES, size)):
        digest.update(chunk)
        size -= len(chunk)
    return digest.hexdigest()
