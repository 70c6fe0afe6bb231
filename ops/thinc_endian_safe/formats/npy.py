"""NumPy's `.npy`, in which spaCy keeps its vectors. Its header records the byte order."""

import io
import math
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy
from numpy.lib import format as npy_format

from ..byteorder import to_little
from ..errors import UnreadableError
from . import small_floats

MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 2**16
# NumPy writes the types of ml_dtypes as opaque, but unlike true opaque data with a byte order.
_SMALL_FLOAT = re.compile(rb"(?<='descr': ')([<>])(V2|f1)(?=')")
_SMALL_FLOATS = {b"V2": "bfloat16", b"f1": "float8_e5m2"}


class PickleInsideError(UnreadableError):
    pass


class Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: Any  # For a small float, that of its codes.
    small_float: str
    raw: bytes

    @property
    def data_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def _pass_header(file: IO[bytes], file_size: int) -> Header:
    """The header, once it is known that the file holds that much."""
    try:
        # Version 3 differs from 2 only in the encoding of field names.
        start, is_first_version = file.tell(), npy_format.read_magic(file) == (1, 0)
        length = int.from_bytes(file.read(2 if is_first_version else 4), "little")
        size = file.tell() - start + min(length, _LONGEST_HEADER)
        file.seek(start)
        raw = file.read(size)
        name = _SMALL_FLOATS[found[2]] if (found := _SMALL_FLOAT.search(raw)) else ""
        plain = _SMALL_FLOAT.sub(rb"\1u" + found[2][1:], raw) if found else raw
        read = getattr(npy_format, f"read_array_header_{1 if is_first_version else 2}_0")
        shape, is_fortran, dtype = read(io.BytesIO(plain[len(MAGIC) + 2 :]))
    except Exception as error:  # The header is a Python literal, which can fail in many ways.
        if "not a valid dtype" in str(error):
            raise UnreadableError(f"NumPy does not know its type: {error}") from None
        raise ValueError(f"the .npy header is truncated or corrupt: {error}") from error
    if dtype.hasobject:
        raise PickleInsideError("the array holds pickled objects, which are never loaded")
    header = Header(shape, is_fortran, dtype, name, raw)
    if min(shape, default=0) < 0 or file.tell() + header.data_bytes > file_size:
        raise ValueError(f"the .npy file is truncated: it is too short for shape {shape}")
    return header


def refuse_foreign_long_double(dtype: Any) -> None:
    for field in dtype.names or ():
        refuse_foreign_long_double(dtype[field].base)
    if dtype.char in "gG" and not dtype.isnative:
        raise UnreadableError(
            "it is a long double from another kind of CPU, which has its own layout"
        )


def read(file: IO[bytes], file_size: int) -> Any:
    """A small float is widened."""
    start, header = file.tell(), _pass_header(file, file_size)
    if header.small_float:
        codes = numpy.frombuffer(file.read(header.data_bytes), header.dtype)
        values = small_floats.widened(codes, header.small_float)
        return values.reshape(header.shape, order="F" if header.is_fortran else "C")
    refuse_foreign_long_double(header.dtype)
    file.seek(start)
    return npy_format.read_array(file, allow_pickle=False)


def is_next(file: IO[bytes]) -> bool:
    """Whether an array starts here. Repeated `numpy.save` puts several in one file."""
    head = file.read(len(MAGIC))
    file.seek(-len(head), io.SEEK_CUR)
    return head == MAGIC


def headers(file: IO[bytes], file_size: int) -> Iterator[Header]:
    """That of each array in turn. Its data is skipped only when the next is asked for."""
    while is_next(file):
        yield (header := _pass_header(file, file_size))
        file.seek(header.data_bytes, io.SEEK_CUR)


def write(file: IO[bytes], array: Any) -> None:
    npy_format.write_array(file, numpy.asarray(to_little(array)), allow_pickle=False)


def copy_as_little(file: IO[bytes], file_size: int, target: IO[bytes]) -> None:
    """Each array keeps its type, and whatever follows the last is copied too."""
    while is_next(file):
        start, header = file.tell(), _pass_header(file, file_size)
        if header.small_float:
            target.write(_SMALL_FLOAT.sub(rb"<\2", header.raw))
            codes = numpy.frombuffer(file.read(header.data_bytes), header.dtype)
            target.write(to_little(codes).tobytes())
        else:
            file.seek(start)
            write(target, read(file, file_size))
    target.write(file.read())
