"""Cosine similarity in a fixed order. Stock uses a BLAS, whose order depends on the CPU."""

from functools import partial
from typing import Any

import numpy

from .. import _kernels
from ..byteorder import is_float32
from ..patching.functions import Overlay
from . import sums


def _are_plain(*arrays: Any) -> bool:
    return all(type(each) is numpy.ndarray and each.dtype.char in "fd" for each in arrays)


def dot(left: Any, right: Any) -> Any:
    """`numpy.dot` of a vector, or a matrix of floats, with a vector."""
    if not (_are_plain(left, right) and left.ndim in (1, 2) and left.shape[-1:] == right.shape):
        return numpy.dot(left, right)
    sums.count("dot")
    if is_float32(left) and is_float32(right):
        return _kernels.row_sums(left * right)[()]
    return _kernels.gemm(numpy.atleast_2d(left), right[:, None]).reshape(left.shape[:-1])[()]


def argsort_for_reading_backwards(scores: Any, axis: int = -1) -> Any:
    """Of equal scores the earlier comes last."""
    sums.count("argsort")
    return scores.shape[axis] - 1 - numpy.flip(scores, axis).argsort(axis, kind="stable")


def _products(queries: Any, columns: Any) -> Any:
    if not (_are_plain(queries, columns) and queries.shape[1:] == columns.shape[:1]):
        return numpy.dot(queries, columns)
    sums.count("dot")
    # In float32, since spaCy keeps only four places of a product.
    queries, rows = (each.astype("f", copy=False) for each in (queries, columns.T))
    return _kernels.gemm(queries, rows, None, False, True)


def _best_rows(products: Any, kth: int, axis: int) -> Any:
    """Of equal ones the earlier row comes first. A NaN counts as the largest, as in NumPy."""
    if kth >= 0:
        return numpy.argpartition(products, kth, axis)
    sums.count("argpartition")
    if kth == -1:
        return products.argmax(axis, keepdims=True)
    best = numpy.empty((len(products), -kth), "int64")
    for found, row in zip(best, products):
        rivals = numpy.flatnonzero(~(row < numpy.partition(row, kth)[kth]))
        ranks = numpy.where(numpy.isnan(row[rivals]), -numpy.inf, -row[rivals])
        found[:] = rivals[ranks.argsort(kind="stable")[:-kth]]
    return best


def _best_products(products: Any, kth: int, axis: int) -> Any:
    if kth >= 0:
        return numpy.partition(products, kth, axis)
    if kth == -1:
        return products.max(axis, keepdims=True)
    return numpy.array([numpy.sort(numpy.partition(row, kth)[kth:])[::-1] for row in products])


# NumPy, as `Vectors.most_similar` uses it. Of a partition it reads only the end, so ours give
# nothing else, and put the best first.
NUMPY_FOR_RANKING = Overlay(
    numpy,
    linalg=Overlay(numpy.linalg, norm=partial(sums.call_in_fixed_order, numpy.linalg.norm)),
    dot=_products,
    argpartition=_best_rows,
    partition=_best_products,
    argsort=argsort_for_reading_backwards,
)
