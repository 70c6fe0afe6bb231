"""Decodes ONNX's tensors. The library's own way depends on its version and on the host."""

import math
from pathlib import Path
from typing import Any

import numpy

from ...byteorder import made_native_in_place
from ...errors import UnreadableError
from ...formats import small_floats
from . import neighbours
from .contents import Collector, dense

_STRING, _EXTERNAL = 8, 1
# In the order of their numbers in TensorProto.DataType, from 1 on.
_NAMES = """float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64
    complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4
    int4 float4_e2m1fn float8_e8m0fnu uint2 int2 float6_e2m3fn float6_e3m2fn"""
_TYPES = dict(enumerate(_NAMES.split(), 1))
# Where a tensor lists its values, if not in `int32_data`.
_LISTS = {
    **dict.fromkeys(("float32", "complex64"), ("float_data", "f4")),
    **dict.fromkeys(("float64", "complex128"), ("double_data", "f8")),
    **dict.fromkeys(("uint32", "uint64"), ("uint64_data", "u8")),
    "int64": ("int64_data", "i8"),
}


class Decoder:
    def __init__(self, folder: Path, found: Collector) -> None:
        self._folder, self._found = folder, found
        self._files = found.contents.data_files

    def dense(self, tensor: Any) -> Any:
        if tensor.data_type == _STRING:
            return None
        if tensor.data_type not in _TYPES:
            number = tensor.data_type
            raise UnreadableError(f"the layout of its type, number {number}, is not known")
        if tensor.HasField("segment"):
            raise UnreadableError("it is a segment of a larger tensor")
        name, count = _TYPES[tensor.data_type], math.prod(tensor.dims)
        dtype = numpy.dtype("<" + small_floats.stored_as(name))
        bits = small_floats.BITS.get(name, 8 * dtype.itemsize)
        size, is_packed = (bits * count + 7) // 8, bits < 8
        if tensor.data_location == _EXTERNAL:
            stored = self._external(tensor, size).view(dtype)
        elif tensor.HasField("raw_data"):
            stored = numpy.frombuffer(bytearray(tensor.raw_data), dtype)
        else:
            stored, is_packed = _listed(tensor, name), bits < 6
        if stored.nbytes != (size if is_packed else count * dtype.itemsize):
            raise ValueError(f"{stored.nbytes:,} bytes do not make the shape {list(tensor.dims)}")
        codes = small_floats.unpacked(stored, name, count) if is_packed else stored
        return small_floats.widened(made_native_in_place(codes), name).reshape(tensor.dims)

    def sparse(self, tensor: Any) -> Any:
        if (values := self.dense(tensor.values)) is None:
            return None
        indices, shape = self.dense(tensor.indices), tuple(tensor.dims)
        if indices.ndim == 1:  # They count through the flattened array.
            return dense(self._found, [math.prod(shape)], [indices], values).reshape(shape)
        return dense(self._found, shape, indices.reshape(len(values), len(shape)).T, values)

    def _external(self, tensor: Any, size: int) -> Any:
        where = {entry.key: entry.value for entry in tensor.external_data}
        path, start = neighbours.named(self._folder, where["location"]), int(where.get("offset", 0))
        file_size = path.stat().st_size
        if path.resolve() not in self._files:
            self._files.add(path.resolve())
            self._found.count_another_file(file_size)
        if not 0 <= start <= start + size <= file_size:
            raise ValueError(f"{where['location']!r} is too short for it")
        self._found.reserve([size], 1)  # Any number of tensors may name the same bytes.
        return numpy.fromfile(path, "u1", size, offset=start)


def _listed(tensor: Any, name: str) -> Any:
    field, listed_as = _LISTS.get(name, ("int32_data", "i4"))
    values = numpy.array(getattr(tensor, field), listed_as)
    if name == "float16":  # The list has its bits.
        return values.astype("u2").view("f2")
    return values.view(name) if "complex" in name else values.astype(small_floats.stored_as(name))
