"""spaCy computes similarities with NumPy's BLAS and sums, outside any model."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy

from ...backend import similarity, sums
from ...backend.samples import wave
from ...byteorder import is_float32
from ...patching import attempts
from ...patching.functions import Overlay
from ...patching.patches import Gate, Original, Patch, Plan, SetAttribute, wrap
from .. import specimens
from ..hook import Part

_NUMPY_WITH_OUR_DOT = Overlay(numpy, dot=similarity.dot)
_is_ranking = ContextVar("is_ranking", default=False)
# NumPy 1 widens a float32 scalar that meets a Python float, such as a Doc's norm.
_WIDENS_SCALARS = type(numpy.float32(1) * 1.0) is not numpy.float32


def _array_module(original: Original, array: Any) -> Any:
    module = original(array)
    return _NUMPY_WITH_OUR_DOT if module is numpy else module


def _doc_norm(vector: Any) -> float:
    """A Doc adds its squares one by one, in float64."""
    return float(numpy.sqrt((vector * vector).cumsum(dtype="d")[-1]))


def _user_hooks(kind: str, item: Any) -> dict[str, Any]:
    if kind == "Lexeme":
        return {}
    return getattr(item.doc, "user_hooks" if kind == "Doc" else f"user_{kind.lower()}_hooks")


def _vector_norm(kind: str, stock: Callable[[Any], Any], item: Any) -> Any:
    """Stock's bits on x86. A Doc and a Span keep theirs, and users' hooks come first."""
    if "vector_norm" in _user_hooks(kind, item) or getattr(item, "_vector_norm", None) is not None:
        return stock(item)
    vector = item.vector
    if not is_float32(vector) or vector.ndim != 1 or not vector.any():
        return stock(item)
    norm = _doc_norm(vector) if kind == "Doc" else sums.norm(vector)
    if kind in ("Doc", "Span"):
        item._vector_norm = norm
    return norm


def _similarity_in_float32(kind: str, original: Original, item: Any, other: Any) -> Any:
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


def _norm_property(kind: str, module: Any, gate: Gate) -> Patch:
    owner = getattr(module, kind)
    stock = vars(owner)["vector_norm"]
    getter = partial(gate(partial(_vector_norm, kind)), stock.__get__)
    return SetAttribute(owner, "vector_norm", property(getter, stock.__set__, doc=stock.__doc__))


def _most_similar(original: Original, /, *args: Any, **kwargs: Any) -> Any:
    return attempts.with_value(_is_ranking, True, original, *args, **kwargs)


def _array_module_of_vectors(original: Original, array: Any) -> Any:
    """The other methods of Vectors must see NumPy itself."""
    module = original(array)
    return similarity.NUMPY_FOR_RANKING if module is numpy and _is_ranking.get() else module


def _similarities(kind: str, module: Any) -> Any:
    first, second = (
        {"Doc": doc, "Span": doc[:2], "Token": doc[0], "Lexeme": doc[0].lex}[kind]
        for doc in specimens.docs("a b a", "c b")
    )
    return float(first.similarity(second)), float(first.vector_norm)


def _neighbours(module: Any) -> Any:
    vectors = specimens.docs("")[0].vocab.vectors
    return vectors.most_similar(wave(2, 4)), vectors.most_similar(wave(2, 4), n=2)


def _container(module: str, kind: str) -> Part:
    plans: list[Plan] = [wrap("get_array_module", _array_module), partial(_norm_property, kind)]
    if _WIDENS_SCALARS:
        plans.append(wrap(f"{kind}.similarity", partial(_similarity_in_float32, kind)))
    sample = partial(_similarities, kind)
    return Part(module, plans, f"{kind}.similarity", sample=sample, rerouted="dot")


_RANKING = [
    wrap("Vectors.most_similar", _most_similar),
    wrap("get_array_module", _array_module_of_vectors),
]
_CALLS = "norm dot argpartition argsort"


SUMMARY = "similarities, norms and nearest neighbours have a fixed order"
PARTS = [
    _container("spacy.tokens.doc", "Doc"),
    _container("spacy.tokens.span", "Span"),
    _container("spacy.tokens.token", "Token"),
    _container("spacy.lexeme", "Lexeme"),
    Part("spacy.vectors", _RANKING, "Vectors.most_similar", sample=_neighbours, rerouted=_CALLS),
]
