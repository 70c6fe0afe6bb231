"""spaCy computes similarities with NumPy's BLAS and sums, outside any model."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy

from ...backend import similarity, sums
from ...byteorder import is_float32, to_native
from ...patching.functions import Overlay
from ...patching.patches import Patch, SetAttribute, wrap
from ..hook import ARITHMETIC, Hook, Part

_NUMPY_WITH_OUR_DOT = Overlay(numpy, dot=similarity.dot)


def _array_module(original: Callable[..., Any], array: Any) -> Any:
    module = original(array)
    return _NUMPY_WITH_OUR_DOT if module is numpy else module


def _doc_norm(vector: Any) -> float:
    """A Doc adds its squares one by one, in float64."""
    return float(numpy.sqrt((vector * vector).cumsum(dtype="d")[-1]))


def _vector_norm(stock: Any, kind: str, item: Any) -> Any:
    """Stock's bits on x86. A Doc and a Span keep theirs, and users' hooks come first."""
    if kind != "Lexeme":
        hooks = getattr(item.doc, "user_hooks" if kind == "Doc" else f"user_{kind.lower()}_hooks")
        if "vector_norm" in hooks or getattr(item, "_vector_norm", None) is not None:
            return stock.__get__(item)
    vector = item.vector
    if not is_float32(vector) or vector.ndim != 1 or not vector.any():
        return stock.__get__(item)
    norm = _doc_norm(vector) if kind == "Doc" else sums.norm(vector)
    if kind in ("Doc", "Span"):
        item._vector_norm = norm
    return norm


def _container_patches(kind: str, module: Any) -> list[Patch]:
    owner = getattr(module, kind)
    stock = vars(owner)["vector_norm"]
    ours = property(partial(_vector_norm, stock, kind), stock.__set__, doc=stock.__doc__)
    return [
        wrap(module, "get_array_module", _array_module),
        SetAttribute(owner, "vector_norm", ours),
    ]


def _most_similar(
    original: Callable[..., Any],
    vectors: Any,
    queries: Any,
    *,
    batch_size: int = 1024,
    n: int = 1,
    sort: bool = True,
) -> Any:
    key_of_row = dict(zip(vectors.key2row.values(), vectors.key2row))
    is_plain = all(
        isinstance(each, numpy.ndarray) and each.dtype.char in "fd" and each.ndim == 2 and each.size
        for each in (vectors.data, queries)
    )
    if not is_plain or vectors.mode != "default" or not 1 <= n <= len(key_of_row):
        return original(vectors, queries, batch_size=batch_size, n=n, sort=sort)
    filled = numpy.array(sorted(key_of_row))
    table = similarity.normalize_rows(to_native(vectors.data[filled])).astype("f", copy=False)
    rows, scores = numpy.zeros((len(queries), n), "i"), numpy.zeros((len(queries), n), "f")
    for start in range(0, len(queries), batch_size):
        batch = slice(start, start + batch_size)
        # Stock leaves the caller's queries normalised too.
        best, scores[batch] = similarity.nearest(
            similarity.normalize_rows(queries[batch]), table, n
        )
        rows[batch] = filled[best]
    keys = numpy.array([[key_of_row[row] for row in each] for each in rows.tolist()], "uint64")
    return keys, rows, scores.round(4).clip(-1, 1)


def _container(module: str, kind: str) -> Part:
    logic = {module.replace(".", "/") + ".pyx": f"{kind}.similarity {kind}.vector_norm"}
    return Part(module, partial(_container_patches, kind), logic)


HOOK = Hook(
    "similarity",
    ARITHMETIC,
    "similarities, norms and nearest neighbours have a fixed order",
    [
        _container("spacy.tokens.doc", "Doc"),
        _container("spacy.tokens.span", "Span"),
        _container("spacy.tokens.token", "Token"),
        _container("spacy.lexeme", "Lexeme"),
        Part(
            "spacy.vectors",
            lambda module: [wrap(module.Vectors, "most_similar", _most_similar)],
            {"spacy/vectors.pyx": "Vectors.most_similar"},
        ),
    ],
)
