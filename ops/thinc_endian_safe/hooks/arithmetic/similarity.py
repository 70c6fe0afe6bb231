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
# NumPy 1 widens a float32 scalar that meets a Python float, such as a Doc's norm.
_WIDENS_SCALARS = type(numpy.float32(1) * 1.0) is not numpy.float32


def _array_module(original: Callable[..., Any], array: Any) -> Any:
    module = original(array)
    return _NUMPY_WITH_OUR_DOT if module is numpy else module


def _doc_norm(vector: Any) -> float:
    """A Doc adds its squares one by one, in float64."""
    return float(numpy.sqrt((vector * vector).cumsum(dtype="d")[-1]))


def _user_hooks(kind: str, item: Any) -> dict[str, Any]:
    if kind == "Lexeme":
        return {}
    return getattr(item.doc, "user_hooks" if kind == "Doc" else f"user_{kind.lower()}_hooks")


def _vector_norm(stock: Any, kind: str, item: Any) -> Any:
    """Stock's bits on x86. A Doc and a Span keep theirs, and users' hooks come first."""
    if "vector_norm" in _user_hooks(kind, item) or getattr(item, "_vector_norm", None) is not None:
        return stock.__get__(item)
    vector = item.vector
    if not is_float32(vector) or vector.ndim != 1 or not vector.any():
        return stock.__get__(item)
    norm = _doc_norm(vector) if kind == "Doc" else sums.norm(vector)
    if kind in ("Doc", "Span"):
        item._vector_norm = norm
    return norm


def _similarity_in_float32(kind: str, original: Callable[..., Any], item: Any, other: Any) -> Any:
    """NumPy 2's rounding. Stock runs first, for its warnings, its shortcuts and users' hooks."""
    result = original(item, other)
    if "similarity" in _user_hooks(kind, item) or result in (0, 1):
        return result
    vectors, norms = (item.vector, other.vector), (item.vector_norm, other.vector_norm)
    types = set(map(type, norms))
    if not all(map(is_float32, vectors)) or types not in ({float}, {float, numpy.float32}):
        return result
    lengths = numpy.prod(norms, dtype="d" if types == {float} else "f")
    return (similarity.dot(*vectors) / numpy.float32(lengths)).item()


def _container_patches(kind: str, module: Any) -> list[Patch]:
    owner = getattr(module, kind)
    stock = vars(owner)["vector_norm"]
    ours = property(partial(_vector_norm, stock, kind), stock.__set__, doc=stock.__doc__)
    patches = [
        wrap(module, "get_array_module", _array_module),
        SetAttribute(owner, "vector_norm", ours),
    ]
    if _WIDENS_SCALARS:
        patches.append(wrap(owner, "similarity", partial(_similarity_in_float32, kind)))
    return patches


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
