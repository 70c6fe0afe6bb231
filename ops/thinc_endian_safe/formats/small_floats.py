"""The one table of the types that NumPy lacks. All their values are exact in float32."""

import functools
import math
from typing import Any, NamedTuple

import numpy


class _Float(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    # Which codes are not numbers: as in "ieee", the "last" of each sign, "-0", or "none".
    special: str


# The names are those of ml_dtypes, which PyTorch, Flax and Keras use too.
_FLOATS = {
    "bfloat16": _Float(8, 7, 127, "ieee"),
    "float8_e3m4": _Float(3, 4, 3, "ieee"),
    "float8_e4m3": _Float(4, 3, 7, "ieee"),
    "float8_e4m3fn": _Float(4, 3, 7, "last"),
    "float8_e4m3fnuz": _Float(4, 3, 8, "-0"),
    "float8_e4m3b11fnuz": _Float(4, 3, 11, "-0"),
    "float8_e5m2": _Float(5, 2, 15, "ieee"),
    "float8_e5m2fnuz": _Float(5, 2, 16, "-0"),
    "float6_e2m3fn": _Float(2, 3, 1, "none"),
    "float6_e3m2fn": _Float(3, 2, 3, "none"),
    "float4_e2m1fn": _Float(2, 1, 1, "none"),
}
_POWERS_OF_TWO = "float8_e8m0fnu"
BITS = {name: 1 + each.exponent_bits + each.fraction_bits for name, each in _FLOATS.items()}
BITS |= {_POWERS_OF_TWO: 8, "int4": 4, "uint4": 4, "int2": 2, "uint2": 2}


def stored_as(name: str) -> str:
    """The NumPy type that holds one value of this type, which may be one of NumPy's own."""
    return f"u{math.ceil(BITS[name] / 8)}" if name in BITS else numpy.dtype(name).str[1:]


def widened(codes: Any, name: str) -> Any:
    """The values of an array of `stored_as(name)`."""
    if name == "bfloat16":  # The upper half of a float32, which needs no look-up.
        values = codes.astype("u4")
        values <<= 16
        return values.view("f4")
    return numpy.asarray(_values(name)[codes]) if name in BITS else codes


def unpacked(data: Any, name: str, count: int) -> Any:
    """The codes in bytes that are filled without gaps, from each one's lowest bit on."""
    bits = BITS[name]
    group_bytes = bits // math.gcd(bits, 8)
    padded = numpy.pad(data, (0, -len(data) % group_bytes)).reshape(-1, group_bytes)
    groups = sum(padded[:, at].astype("u4") << 8 * at for at in range(group_bytes))
    codes = [(groups >> at & 2**bits - 1).astype("u1") for at in range(0, 8 * group_bytes, bits)]
    return numpy.stack(codes, axis=1).ravel()[:count]


@functools.cache
def _values(name: str) -> Any:
    """For each byte. A narrower type ignores the upper bits."""
    return numpy.array([_value(byte % 2 ** BITS[name], name) for byte in range(256)], "f4")


def _value(code: int, name: str) -> float:
    if name == _POWERS_OF_TWO:
        return math.nan if code == 255 else 2.0 ** (code - 127)
    is_negative, magnitude = divmod(code, 2 ** (BITS[name] - 1))
    if name not in _FLOATS:
        return code - 2 ** BITS[name] * (is_negative and name.startswith("int"))
    exponent_bits, fraction_bits, bias, special = _FLOATS[name]
    exponent, fraction = divmod(magnitude, 2**fraction_bits)
    value = math.ldexp((exponent > 0) + fraction / 2**fraction_bits, max(exponent, 1) - bias)
    if exponent == 2**exponent_bits - 1 and special == "ieee":
        value = math.nan if fraction else math.inf
    sign_bit = 2 ** (BITS[name] - 1)
    if (special, magnitude) == ("last", sign_bit - 1) or (special, code) == ("-0", sign_bit):
        value = math.nan
    return -value if is_negative else value
