"""`Vectors(data=...)` keeps a foreign table as it is. It is converted once, on first use."""

from typing import Any

import numpy

from ...byteorder import to_native
from ...patching.functions import redirect
from ...patching.patches import Original, wrap
from .. import specimens
from ..hook import Part


def _get_batch(original: Original, vectors: Any, keys: Any) -> Any:
    vectors.data = to_native(vectors.data)
    return original(vectors, keys)


def _forward(original: Original, model: Any, docs: Any, is_train: bool) -> Any:
    vectors: Any = docs[0].vocab.vectors if len(docs) else None
    table = getattr(vectors, "data", None)
    if (native := to_native(table)) is not table:
        vectors.data = native
    return original(model, docs, is_train)


def _foreign_doc() -> Any:
    (doc,) = specimens.docs("a b")
    table, strings = type(doc.vocab.vectors), doc.vocab.strings
    doc.vocab.vectors = table(strings=strings, data=specimens.numbers(), keys=["a", "b"])
    return doc


def _batches(module: Any) -> bool:
    return specimens.are_native(_foreign_doc().vocab.vectors.get_batch(["a", "b"]))


def _embeds(module: Any) -> bool:
    doc, layer = _foreign_doc(), specimens.ready(module.StaticVectors(2, 2))
    layer.set_param("W", numpy.eye(2, dtype="f"))
    # A table that stayed foreign would be copied whole for each batch.
    return all(map(specimens.are_native, (layer.predict([doc]).data, doc.vocab.vectors.data)))


SUMMARY = "vectors made from a foreign array work"
PARTS = [
    Part("spacy.vectors", [wrap("Vectors.get_batch", _get_batch)], "getting vectors", _batches),
    Part("spacy.ml.staticvectors", [redirect("forward", _forward)], "static vectors", _embeds),
]
