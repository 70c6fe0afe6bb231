"""`Vectors(data=...)` keeps a foreign table as it is. It is converted once, on first use."""

from collections.abc import Callable
from typing import Any

from spacy.ml import staticvectors
from spacy.vectors import Vectors

from ...byteorder import to_native
from ...patching.patches import Patch, Redirect, wrap


def _get_batch(original: Callable[..., Any], vectors: Any, keys: Any) -> Any:
    vectors.data = to_native(vectors.data)
    return original(vectors, keys)


def _forward(original: Callable[..., Any], model: Any, docs: Any, is_train: bool) -> Any:
    vectors = docs[0].vocab.vectors if len(docs) else None
    if isinstance(vectors, Vectors):
        vectors.data = to_native(vectors.data)
    return original(model, docs, is_train)


def patches() -> list[Patch]:
    return [Redirect(staticvectors.forward, _forward), wrap(Vectors, "get_batch", _get_batch)]
