"""Sends prediction with spaCy's standard embedding and encoder through their fused paths."""

import sys
from functools import partial
from typing import Any

from ... import settings
from ...backend.samples import wave
from ...inference import embedding, window_encoder
from ...inference.recognition import KINDS
from ...patching.functions import defined_in, redirect
from ...patching.patches import Gate, Original, Patch, SetEntry
from .. import specimens
from ..hook import Part

_THINC_LAYERS = (
    *("array_getitem", "chain", "concatenate", "dropout", "expand_window", "hashembed"),
    *("layernorm", "list2ragged", "maxout", "ragged2list", "residual", "with_array"),
)
_SPACY_LAYERS = ("featureextractor", "staticvectors")


def recognising(module: str, kind: str) -> Part:
    """Teaches `inference.recognition` which function is the `forward` of this kind of layer."""
    return Part(module, [lambda layer, _: SetEntry(KINDS, defined_in(layer, "forward"), kind)])


def _predict(block: Any, original: Original, model: Any, X: Any, is_train: bool) -> Any:
    Y = block and block.predict(X)
    if Y is None:
        return original(model, X, is_train)
    # Thinc allows a backward pass after a prediction, though nothing in spaCy takes one.
    return Y, lambda dY: original(model, X, False)[1](dY)


def _chain(original: Original, model: Any, X: Any, is_train: bool) -> Any:
    return _predict(None if is_train else embedding.recognise(model), original, model, X, is_train)


def _with_array(original: Original, model: Any, Xseq: Any, is_train: bool) -> Any:
    block = None if is_train else window_encoder.recognise(model)
    return _predict(block, original, model, Xseq, is_train)


def _redirect_chain(spacys_models: Any, gate: Gate) -> Patch | list[Patch]:
    """It waits for spaCy, without which there is no embedding to fuse or to try."""
    return redirect("forward", _chain)(sys.modules["thinc.layers.chain"], gate)


def _embeddings(module: Any) -> Any:
    docs = specimens.docs("a b a", "", "Other c")
    embedding_of = partial(module.MultiHashEmbed, 4, ["ORTH", "LENGTH"], [5, 3])
    return [specimens.ready(embedding_of(vectors), nM=4).predict(docs) for vectors in (False, True)]


def _encodings(module: Any) -> Any:
    from thinc import layers

    def block() -> Any:
        mix = layers.Maxout(4, 12, nP=2, dropout=0.5, normalize=True)
        return layers.residual(layers.chain(layers.expand_window(1), mix))

    encoder = specimens.ready(layers.with_array(layers.chain(block(), block()), pad=2))
    return encoder.predict([wave(3, 4), wave(0, 4), wave(1, 4)])


_ENCODING = [redirect("forward", _with_array)]

SUMMARY = "the standard embedding and encoder predict in a few compiled calls"
PARTS = [
    *(recognising(f"thinc.layers.{kind}", kind) for kind in _THINC_LAYERS),
    *(recognising(f"spacy.ml.{kind}", kind) for kind in _SPACY_LAYERS),
    Part("spacy.ml.models", [_redirect_chain], "MultiHashEmbed", sample=_embeddings),
    Part("thinc.layers.with_array", _ENCODING, "MaxoutWindowEncoder", sample=_encodings),
]


def is_needed() -> bool:
    """Whoever skips that hook has asked for NumPy's layer norm."""
    return "layer_norm" not in settings.skipped_hooks()
