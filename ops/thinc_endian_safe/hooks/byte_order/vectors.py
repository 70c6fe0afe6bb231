"""`Vectors(data=...)` keeps a foreign table as it is. It is converted once, on first use."""

from collections.abc import Callable
from typing import Any

from ...byteorder import to_native
from ...patching.functions import Redirect, defined_in
from ...patching.patches import Patch, wrap
from ..hook import BYTE_ORDER, Hook, Part


def _get_batch(original: Callable[..., Any], vectors: Any, keys: Any) -> Any:
    vectors.data = to_native(vectors.data)
    return original(vectors, keys)


def _layer_patches(layer: Any) -> list[Patch]:
    table_type = layer.Vectors

    def forward(original: Callable[..., Any], model: Any, docs: Any, is_train: bool) -> Any:
        vectors: Any = docs[0].vocab.vectors if len(docs) else None
        if isinstance(vectors, table_type):
            vectors.data = to_native(vectors.data)
        return original(model, docs, is_train)

    return [Redirect(defined_in(layer, "forward"), forward)]


HOOK = Hook(
    "vectors",
    BYTE_ORDER,
    "vectors made from a foreign array work",
    [
        Part("spacy.vectors", lambda module: [wrap(module.Vectors, "get_batch", _get_batch)]),
        Part("spacy.ml.staticvectors", _layer_patches),
    ],
)
