"""safetensors' types of number, which are all little-endian."""

import math
from collections.abc import Callable
from typing import Any

import numpy

from ..byteorder import made_native_in_place
from ..errors import UnreadableError
from . import small_floats

_TYPES = {
    f"{k[0].upper()}{bits}": f"{k}{bits}" for k in ("int", "uint") for bits in (8, 16, 32, 64)
}
_TYPES |= {f"F{bits}": f"float{bits}" for bits in (16, 32, 64)}
_TYPES |= {"C64": "complex64", "BOOL": "bool", "BF16": "bfloat16", "F4": "float4_e2m1fn"}
_TYPES |= {"F8_E4M3": "float8_e4m3fn", "F8_E4M3FNUZ": "float8_e4m3fnuz", "F8_E5M2": "float8_e5m2"}
_TYPES |= {"F8_E5M2FNUZ": "float8_e5m2fnuz", "F8_E8M0": "float8_e8m0fnu"}


def decode(entry: dict[str, Any], read: Callable[[str], Any]) -> Any:
    """The native array for an entry of the header. `read` takes a dtype, and gives its memory."""
    if entry["dtype"] not in _TYPES:
        raise UnreadableError(f"the layout of its type, {entry['dtype']}, is not known")
    name, count = _TYPES[entry["dtype"]], math.prod(entry["shape"])
    stored = made_native_in_place(read("<" + small_floats.stored_as(name)))
    bits = small_floats.BITS.get(name, 8 * stored.itemsize)
    if 8 * stored.nbytes != bits * count:
        raise ValueError(f"{stored.nbytes:,} bytes do not make the shape {entry['shape']}")
    codes = small_floats.unpacked(stored, name, count) if bits < 8 else stored
    return numpy.reshape(small_floats.widened(codes, name), entry["shape"])
