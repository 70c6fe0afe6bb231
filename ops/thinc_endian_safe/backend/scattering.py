"""`scatter_add`, with each of the meanings that NumpyOps gives its arguments."""

from typing import Any

import numpy

from .. import _kernels
from ..byteorder import is_float32, to_native


def scatter_add(table: Any, indices: Any, values: Any) -> Any:
    """table[indices] += values, in order. Nothing is written if an argument is refused."""
    if not isinstance(table, numpy.ndarray) or _skips_negatives(table, indices, values):
        return _kernels.scatter_add(table, indices, values)
    if indices.dtype.kind == "b" or not (is_float32(table) and is_float32(values)):
        if indices.size and indices.dtype.kind == "u" and indices.max() >= len(table):
            raise IndexError(f"index {indices.max()} is outside a table of {len(table)} rows")
        total = to_native(table).copy()
        numpy.add.at(total, indices, values)
        table[...] = total
        return table
    if indices.dtype.kind == "i" and indices.size and indices.min() < 0:
        if indices.min() < -len(table):
            raise IndexError(f"index {indices.min()} is outside a table of {len(table)} rows")
        indices = numpy.where(indices < 0, indices.astype("int64") + len(table), indices)
    return _kernels.scatter_add(table, indices, values)


def _skips_negatives(table: Any, indices: Any, values: Any) -> bool:
    """NumpyOps' own loop skips a negative index. Elsewhere NumPy counts it from the end."""
    if not isinstance(indices, numpy.ndarray) or indices.dtype.kind not in "biu":
        return True  # NumpyOps refuses these.
    return (
        indices.dtype.char == "i"
        and is_float32(table)
        and is_float32(values)
        and (indices.ndim, table.ndim) == (1, 2)
        and values.shape == (len(indices), table.shape[1])
        and all(array.flags.c_contiguous for array in (table, indices, values))
    )
