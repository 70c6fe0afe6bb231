"""NumpyOps' own compiled loops, where they are right on every host but fussy about their input.

Given a swapped, strided or read-only array, some refuse it and some read the wrong memory.
"""

from typing import Any

import numpy
from numpy.typing import NDArray
from thinc.backends import NumpyOps

from ..byteorder import to_native

Array = NDArray[Any]


def plain(value: Any) -> Any:
    """The array itself if the loops can use it, and otherwise a copy that they can."""
    if not isinstance(value, numpy.ndarray) or (value.flags.carray and value.dtype.isnative):
        return value
    return numpy.require(to_native(value), requirements=["C", "A", "W"])


def int32(value: Any) -> Any:
    """As `plain`, for lengths and indices."""
    value = numpy.array(value, "int64") if isinstance(value, (list, tuple)) else value
    if isinstance(value, numpy.ndarray) and value.dtype.kind in "iu" and value.dtype.char != "i":
        narrow = value.astype("i")
        if not numpy.array_equal(narrow, value):
            raise IndexError("a length or an index does not fit 32 bits")
        value = narrow
    return plain(value)


def stored(result: Array, target: Array, inplace: bool) -> Array:
    """The result, which a call that works in place must leave in the caller's own array."""
    if not inplace or result is target:
        return result
    target[...] = result
    return target


class CoercingOps(NumpyOps):
    def relu(self, X: Array, inplace: bool = False) -> Array:
        return stored(super().relu(plain(X), inplace), X, inplace)

    def backprop_relu(self, dY: Array, Y: Array, inplace: bool = False) -> Array:
        return stored(super().backprop_relu(plain(dY), plain(Y), inplace), dY, inplace)

    def backprop_maxout(self, dY: Array, which: Array, P: int) -> Array:
        return super().backprop_maxout(plain(dY), int32(which), P)

    def seq2col(self, seq: Array, nW: int, *, lengths: Array | None = None) -> Array:
        return super().seq2col(plain(seq), nW, lengths=int32(lengths))

    def backprop_seq2col(self, dY: Array, nW: int, *, lengths: Array | None = None) -> Array:
        return super().backprop_seq2col(plain(dY), nW, lengths=int32(lengths))

    def reduce_sum(self, X: Array, lengths: Array) -> Array:
        return super().reduce_sum(plain(X), int32(lengths))

    def backprop_reduce_sum(self, d_sums: Array, lengths: Array) -> Array:
        return super().backprop_reduce_sum(plain(d_sums), int32(lengths))

    def backprop_reduce_mean(self, d_means: Array, lengths: Array) -> Array:
        return super().backprop_reduce_mean(plain(d_means), int32(lengths))

    def reduce_max(self, X: Array, lengths: Array) -> tuple[Array, Array]:
        return super().reduce_max(plain(X), int32(lengths))

    def backprop_reduce_max(self, d_maxes: Array, which: Array, lengths: Array) -> Array:
        return super().backprop_reduce_max(plain(d_maxes), int32(which), int32(lengths))
