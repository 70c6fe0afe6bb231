"""NumPy's `.npy`, in which spaCy keeps its vectors. Its header records the byte order."""

import io
import math
from collections.abc import Iterator
from typing import IO, Any

import numpy
from numpy.lib import format as npy_format

from ..byteorder import to_little

MAGIC = b"\x93NUMPY"


class PickleInsideError(ValueError):
    pass


def _pass_header(file: IO[bytes], file_size: int) -> tuple[tuple[int, ...], Any]:
    """The shape and dtype, once it is known that the file holds that much."""
    try:
        # Version 3 differs from 2 only in the encoding of field names.
        is_first_version = npy_format.read_magic(file) == (1, 0)
        read = (
            npy_format.read_array_header_1_0
            if is_first_version
            else npy_format.read_array_header_2_0
        )
        shape, _, dtype = read(file)
    except Exception as error:  # The header is a Python literal, which can fail in many ways.
        raise ValueError(f"the .npy header is truncated or corrupt: {error}") from error
    if dtype.hasobject:
        raise PickleInsideError("the array holds pickled objects, which are never loaded")
    if min(shape, default=0) < 0 or file.tell() + math.prod(shape) * dtype.itemsize > file_size:
        raise ValueError(f"the .npy file is truncated: it is too short for shape {shape}")
    return shape, dtype


def read(file: IO[bytes], file_size: int) -> Any:
    start = file.tell()
    _pass_header(file, file_size)
    file.seek(start)
    return npy_format.read_array(file, allow_pickle=False)


def is_next(file: IO[bytes]) -> bool:
    """Whether an array starts here. Repeated `numpy.save` puts several in one file."""
    head = file.read(len(MAGIC))
    file.seek(-len(head), io.SEEK_CUR)
    return head == MAGIC


def headers(file: IO[bytes], file_size: int) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The shape and dtype of each array in turn. Their data is skipped."""
    while is_next(file):
        shape, dtype = _pass_header(file, file_size)
        file.seek(math.prod(shape) * dtype.itemsize, io.SEEK_CUR)
        yield shape, dtype


def write(file: IO[bytes], array: Any) -> None:
    npy_format.write_array(file, numpy.asarray(to_little(array)), allow_pickle=False)
