"""Cosine similarity in a fixed order. Stock uses a BLAS, whose order depends on the CPU."""

from typing import Any

import numpy

from .. import _kernels
from ..byteorder import is_float32
from . import sums

_ROWS_AT_ONCE = 256


def dot(left: Any, right: Any) -> Any:
    """`numpy.dot` of a vector, or a matrix of floats, with a vector."""
    is_plain = all(
        type(each) is numpy.ndarray and each.dtype.char in "fd" for each in (left, right)
    )
    if not (is_plain and left.ndim in (1, 2) and left.shape[-1:] == right.shape):
        return numpy.dot(left, right)
    if is_float32(left) and is_float32(right):
        return _kernels.row_sums(left * right)[()]
    return _kernels.gemm(numpy.atleast_2d(left), right[:, None]).reshape(left.shape[:-1])[()]


def normalize_rows(matrix: Any) -> Any:
    """In place. A row of zeros stays so."""
    # In C order a row's sum does not depend on the other rows, and a few at a time stay in cache.
    step = _ROWS_AT_ONCE if matrix.flags.c_contiguous else len(matrix) + 1
    for start in range(0, len(matrix), step):
        rows = matrix[start : start + step]
        norms = sums.norm(rows, axis=1, keepdims=True)
        norms[norms == 0] = 1
        rows /= norms
    return matrix


def nearest(queries: Any, table: Any, count: int) -> tuple[Any, Any]:
    """For each query, the `count` rows with the largest products, best first, and the products.

    Of equal ones the earlier row comes first. A NaN counts as the largest, as it does in NumPy.
    """
    # In float32, since spaCy keeps only four places of a product.
    products = _kernels.gemm(queries.astype("f", copy=False), table, None, False, True)
    if count == 1:
        best = products.argmax(axis=1)[:, None]
    else:
        best = numpy.empty((len(queries), count), "int64")
        for found, row in zip(best, products):
            rivals = numpy.flatnonzero(~(row < numpy.partition(row, -count)[-count]))
            ranks = numpy.where(numpy.isnan(row[rivals]), -numpy.inf, -row[rivals])
            found[:] = rivals[ranks.argsort(kind="stable")[:count]]
    return best, numpy.take_along_axis(products, best, axis=1)
