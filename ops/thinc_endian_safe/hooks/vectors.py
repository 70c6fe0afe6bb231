"""`Vectors(data=...)` keeps a foreign table as it is, and its class cannot be patched."""

from collections.abc import Callable
from typing import Any

import numpy
from spacy import vectors as vectors_module
from spacy.ml import staticvectors
from thinc.backends import NumpyOps

from ..byteorder import to_native
from .patches import Patch, Redirect, wrap


class _SwappingOps(NumpyOps):
    """For `Vectors.get_batch`, which cannot reach the table: swaps the rows that it picked."""

    def __init__(self, ops: Any) -> None:
        super().__init__()
        self._ops = ops

    def reduce_mean(self, X: Any, lengths: Any) -> Any:
        return self._ops.reduce_mean(to_native(X), lengths)

    def as_contig(self, data: Any, dtype: Any = None) -> Any:
        return super().as_contig(to_native(data), dtype)


def _get_array_ops(original: Callable[..., Any], table: Any) -> Any:
    is_foreign = isinstance(table, numpy.ndarray) and not table.dtype.isnative
    return _SwappingOps(original(table)) if is_foreign else original(table)


def _forward(original: Callable[..., Any], model: Any, docs: Any, is_train: bool) -> Any:
    vectors = docs[0].vocab.vectors if len(docs) else None
    if isinstance(vectors, vectors_module.Vectors):
        vectors.data = to_native(vectors.data)
    return original(model, docs, is_train)


def patches() -> list[Patch]:
    return [
        Redirect(staticvectors.forward, _forward),
        wrap(vectors_module, "get_array_ops", _get_array_ops),
    ]
