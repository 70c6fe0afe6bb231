"""NumpyOps' own compiled loops, where they are right on every host but fussy about their input.

Given a swapped, strided or read-only array, some refuse it and some read the wrong memory.
"""

from collections.abc import Callable
from typing import Any

import numpy
from thinc.backends import NumpyOps

from ..byteorder import to_native


def _plain(value: Any) -> Any:
    """The array itself if the loops can use it, and otherwise a copy that they can."""
    if not isinstance(value, numpy.ndarray) or (value.flags.carray and value.dtype.isnative):
        return value
    return numpy.require(to_native(value), requirements=["C", "A", "W"])


def _plain_argument(value: Any) -> Any:
    """As `_plain`, but lengths and indices become int32."""
    if isinstance(value, numpy.ndarray) and value.dtype.kind in "iu" and value.dtype.char != "i":
        narrow = value.astype("i")
        if not numpy.array_equal(narrow, value):
            raise IndexError("a length or an index does not fit 32 bits")
        value = narrow
    return _plain(value)


def _coercing(name: str, first_name: str) -> Callable[..., Any]:
    def method(ops: Any, *args: Any, **kwargs: Any) -> Any:
        if not args and first_name not in kwargs:
            raise TypeError(f"{name}() needs the argument {first_name}")
        first = args[0] if args else kwargs.pop(first_name)
        data, rest = _plain(first), map(_plain_argument, args[1:])
        options = {key: _plain_argument(value) for key, value in kwargs.items()}
        result = getattr(NumpyOps, name)(ops, data, *rest, **options)
        if result is data and data is not first:  # It worked in place, but on our copy.
            first[...] = result
            return first
        return result

    method.__name__, method.__qualname__ = name, f"CoercingOps.{name}"
    return method


class CoercingOps(NumpyOps):
    relu = _coercing("relu", "X")
    backprop_relu = _coercing("backprop_relu", "dY")
    mish = _coercing("mish", "X")
    backprop_mish = _coercing("backprop_mish", "dY")
    maxout = _coercing("maxout", "X")
    backprop_maxout = _coercing("backprop_maxout", "dY")
    seq2col = _coercing("seq2col", "seq")
    backprop_seq2col = _coercing("backprop_seq2col", "dY")
    reduce_sum = _coercing("reduce_sum", "X")
    backprop_reduce_sum = _coercing("backprop_reduce_sum", "d_sums")
    reduce_mean = _coercing("reduce_mean", "X")
    backprop_reduce_mean = _coercing("backprop_reduce_mean", "d_means")
    reduce_max = _coercing("reduce_max", "X")
    backprop_reduce_max = _coercing("backprop_reduce_max", "d_maxes")
