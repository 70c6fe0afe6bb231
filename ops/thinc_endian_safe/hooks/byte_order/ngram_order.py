"""Stock spaCy on a big-endian host trains n-gram classifiers in other buckets than on x86.

Each is served in the order that its weights show. That takes the vocabulary, so a model that has
got new weights waits for its pipeline to finish loading, or else for its first text.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ... import settings
from ...formats.ngrams import EXTRACTOR, ORDER, TABLE, Decision, Table
from ...model_tree import models_of
from ...patching.functions import Overlay, redirect
from ...patching.patches import Original, wrap, wrap_setstate
from .. import specimens
from ..hook import Part, Reader

_WAITING = "ngram_table"  # An attr of the extractor, meanwhile. Thinc does not save it.
# From stock spaCy on s390x: the hash of the pair of the words a and b.
_PAIR = 11141684589250768736


def set_ngram_order(component: Any, order: str) -> None:
    """State in which byte order, "little" or "big", a classifier's n-grams were trained.

    This is for one whose weights do not tell, and is saved with it. If they show the other order,
    a ValueError says so.
    """
    if order not in ("little", "big"):
        raise ValueError(f"the order must be 'little' or 'big', not {order!r}")
    model = getattr(component, "model", component)
    classifiers = list(_classifiers(model.walk())) if hasattr(model, "walk") else []
    if not classifiers:
        raise ValueError(f"this {type(component).__name__} is no trained n-gram classifier")
    for _, table in classifiers:
        found = _decide(table, getattr(component, "vocab", None), order)
        if found.order not in (order, "neutral"):
            raise ValueError(f"its n-grams are {found.order}-endian: {found.evidence}")
    for extractor, _ in classifiers:
        extractor.attrs[ORDER] = order


def reconsider(nlp_or_model: Any) -> None:
    """For weights that have come in by another way than the hook sees."""
    for model in models_of(nlp_or_model).values():
        _await_words(model.walk())
    _settle_all(nlp_or_model)


def _classifiers(layers: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    named = [layer for layer in layers if layer.name in (EXTRACTOR, TABLE)]
    tables = (layer for layer in named if layer.name == TABLE)
    for extractor, table in zip((layer for layer in named if layer.name == EXTRACTOR), tables):
        if extractor.attrs["ngram_size"] > 1 and table.has_param("W"):
            yield extractor, table


def _await_words(layers: Iterable[Any]) -> None:
    for extractor, table in _classifiers(layers):
        extractor.attrs[_WAITING] = table


def _decide(table: Any, vocab: Any, stated: str | None) -> Decision:
    W, length = table.ops.to_numpy(table.get_param("W")), table.get_dim("length")
    language, strings = ("", ()) if vocab is None else (vocab.lang, vocab.strings)
    return Table(W, length, table.attrs["v1_indexing"]).decide(language, strings, stated)


def _settle(extractor: Any, vocab: Any) -> None:
    attrs = extractor.attrs
    if table := attrs.get(_WAITING):
        order = _decide(table, vocab, attrs.get(ORDER)).order
        if order == "big":
            attrs[ORDER] = order
        elif order != attrs.get(ORDER):
            attrs.pop(ORDER, None)
        attrs.pop(_WAITING, None)  # Last, since this may be cut short.


def _settle_all(nlp: Any) -> None:
    for _, component in getattr(nlp, "components", ()):
        for layer in getattr(getattr(component, "model", None), "walk", tuple)():
            _settle(layer, nlp.vocab)


def _from_dict(original: Original, model: Any, msg: Any) -> Any:
    result = original(model, msg)
    layers = list(model.walk())
    for layer, attrs in zip(layers, msg["attrs"]):
        if ORDER not in attrs:  # It spoke of the earlier weights.
            layer.attrs.pop(ORDER, None)
    _await_words(layers)
    return result


def _get_weights(original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
    result = original(model, *args, **kwargs)
    if EXTRACTOR in model.name and TABLE in model.name:  # A chain is named after its layers.
        _await_words(model.walk())
    return result


def _load(original: Original, nlp: Any, *args: Any, **kwargs: Any) -> Any:
    result = original(nlp, *args, **kwargs)
    _settle_all(nlp)
    return result


def _is_big(model: Any, docs: Any, is_train: bool) -> bool:
    if _WAITING in model.attrs and len(docs):
        _settle(model, docs[0].vocab)
    return model.attrs.get(ORDER) == "big"


def _forward(original: Original, model: Any, docs: Any, is_train: bool) -> Any:
    if _is_big(model, docs, is_train):
        ops = model.ops
        model = Overlay(model, ops=Overlay(ops, ngrams=lambda n, X: ops.ngrams(n, X.byteswap())))
    return original(model, docs, is_train)


def _hashes_as_on_s390x(module: Any) -> bool:
    layer = specimens.ready(module.extract_ngrams(2, "ORTH"))
    layer.attrs[ORDER] = "big"
    return _PAIR in layer.predict(specimens.docs("a b"))[0].tolist()


_MODELS = [wrap("Model.from_dict", _from_dict), wrap("Model.initialize", _get_weights)]
_PIPELINES = [wrap(f"Language.{name}", _load) for name in ("from_disk", "from_bytes", "initialize")]
_SERVING = [redirect("forward", Reader(_forward, _is_big))]

SUMMARY = "each n-gram classifier is served in the order in which it was trained"
PARTS = [
    Part("thinc.model", [*_MODELS, wrap_setstate("Model", _get_weights)]),
    Part("spacy.language", [*_PIPELINES, wrap_setstate("Language", _load)]),
    Part("spacy.ml.extract_ngrams", _SERVING, "big-endian n-grams", _hashes_as_on_s390x),
]


def is_needed() -> bool:
    return "ngrams" not in settings.skipped_hooks()
