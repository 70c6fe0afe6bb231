"""NumPy's float32 reductions, with the rounding that they have on x86.

Along the axis that is innermost in memory NumPy sums pairwise, and that is what differs on
s390x. Along any other it adds whole rows one by one, which is the same everywhere.
"""

from collections import Counter
from contextvars import ContextVar
from typing import Any

import numpy

from .. import _kernels

Axis = int | tuple[int, ...] | None

# A proof counts here the rerouted calls that we have answered.
tally: ContextVar[Counter[str] | None] = ContextVar("tally", default=None)


def count(name: str) -> None:
    if (counts := tally.get()) is not None:
        counts[name] += 1


def total(array: Any, axis: Axis = None, keepdims: bool = False) -> Any:
    if array.dtype.char != "f" or not array.size:
        return array.sum(axis=axis, keepdims=keepdims)
    if axis is None or not array.ndim:
        result = _kernels.row_sums(array.ravel("K"))
        return result.reshape([1] * array.ndim) if keepdims else result[()]
    if isinstance(axis, tuple):
        result = _over_several(array, axis)
        return result if keepdims else result.squeeze(axis)[()]
    steps = [abs(step) for step, size in zip(array.strides, array.shape) if size > 1]
    if array.shape[axis] == 1 or abs(array.strides[axis]) > min(steps):
        return array.sum(axis=axis, keepdims=keepdims)
    result = _kernels.row_sums(numpy.moveaxis(array, axis, -1))
    return numpy.expand_dims(result, axis) if keepdims else result[()]


def _over_several(array: Any, axes: tuple[int, ...]) -> Any:
    """NumPy joins the summed axes that are innermost in memory, and sums those pairwise."""
    summed = {range(array.ndim)[axis] for axis in axes}
    order = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
    outer = list(order)
    while outer and (outer[-1] in summed or array.shape[outer[-1]] == 1):
        outer.pop()
    shape = [array.shape[axis] for axis in outer]
    rows = _kernels.row_sums(array.transpose(order).reshape(*shape, -1))
    rows = rows.reshape(shape + [1] * (array.ndim - len(outer))).transpose(numpy.argsort(order))
    return rows.sum(axis=axes, keepdims=True)


def mean(array: Any, axis: int | None = None, keepdims: bool = False) -> Any:
    size = array.size if axis is None else array.shape[axis]
    return (total(array, axis, keepdims).astype("d") / size).astype("f")


def variance(array: Any, axis: int | None = None, keepdims: bool = False) -> Any:
    return mean(numpy.square(array - mean(array, axis, keepdims=True)), axis, keepdims)


def norm(array: Any, axis: int | None = None, keepdims: bool = False) -> Any:
    return numpy.sqrt(total(array * array, axis, keepdims))


_REPLACEMENTS = {"sum": total, "mean": mean, "var": variance, "norm": norm, "reduce": total}
METHODS = " ".join(_REPLACEMENTS)
_FUNCTIONS = (numpy.sum, numpy.mean, numpy.var, numpy.linalg.norm)


def call_in_fixed_order(reduce: Any, *args: Any, **kwargs: Any) -> Any:
    """`reduce(*args, **kwargs)`, but ours if that is a plain float32 reduction of NumPy's."""
    owner, name = getattr(reduce, "__self__", None), reduce.__name__
    operands = args if owner is numpy.add or reduce in _FUNCTIONS else (owner, *args)
    options = {"axis": 0, **kwargs} if owner is numpy.add else dict(kwargs)
    if len(operands) == 2 and name != "norm" and "axis" not in kwargs:
        options["axis"], operands = operands[1], operands[:1]
    array = operands[0] if len(operands) == 1 else None
    is_plain = type(array) is numpy.ndarray and array.dtype.char == "f"
    has_one_axis = isinstance(options.get("axis"), (int, type(None)))
    if is_plain and has_one_axis and options.keys() <= {"axis", "keepdims"}:
        count("sum" if name == "reduce" else name)
        return _REPLACEMENTS[name](array, **options)
    return reduce(*args, **kwargs)
