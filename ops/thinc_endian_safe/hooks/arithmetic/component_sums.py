"""Some of spaCy's initialisers, layers and losses sum with NumPy directly too."""

from types import SimpleNamespace
from typing import Any

import numpy

from ...backend.samples import wave
from ...patching.functions import Overlay, copy_function
from .. import specimens
from .layer_sums import sums_of


def _parser_layer(module: Any) -> None:
    layer = specimens.ready(module.PrecomputableAffine(1, 1, 1, 1))
    layer.begin_update(wave(1, 1))[1]((wave(1, 1, 1), numpy.zeros((1, 1), "i")))
    # Its initialiser must draw none of the program's random numbers.
    constants = SimpleNamespace(uniform=lambda *_: 0, normal=lambda size, **_: numpy.ones(size))
    layer.ops = Overlay(layer.ops, xp=Overlay(numpy, random=constants), scatter_add=lambda *_: None)
    layer.set_param("W", wave(1, 1, 1, 1) * 0)
    copy_function(layer.init, normal_init=lambda ops, shape, **_: wave(*shape))(layer)


def _pretraining(module: Any) -> None:
    module.get_characters_loss(specimens.predicting(None).ops, specimens.docs("a"), wave(1, 512), 2)


def _examples() -> tuple[Any, list[Any]]:
    from spacy.training import Example

    guessed, right = specimens.docs("a", "a")
    right.spans["spans"] = []
    return guessed.vocab, [Example(guessed, right)]


def _span_finder(module: Any) -> None:
    vocab, batch = _examples()
    finder = module.SpanFinder(SimpleNamespace(vocab=vocab), specimens.predicting(None))
    finder.get_loss(batch, wave(1, 2))


def _spancat(module: Any) -> None:
    (vocab, batch), spans = _examples(), specimens.ragged(numpy.array([[0, 1]], "i"), 1)
    spancat = module.SpanCategorizer(vocab, specimens.predicting(None), None)
    spancat.get_loss(batch, (spans, wave(1, 2)))


def _textcat(module: Any) -> None:
    vocab, batch = _examples()
    textcat = module.TextCategorizer(vocab, specimens.predicting(wave(1, 1)), threshold=0)
    textcat.add_label("a")
    textcat.get_loss(batch, wave(1, 1))
    textcat._rehearsal_model = textcat.model  # As `nlp.resume_training` does.
    textcat.rehearse(batch)


def _tok2vec(module: Any) -> None:
    vocab, batch = _examples()
    tok2vec = module.Tok2Vec(vocab, specimens.predicting([wave(1, 1)]))
    tok2vec.add_listener(SimpleNamespace(receive=lambda _, Y, backprop: backprop(Y)), "tagger")
    tok2vec.update(batch)


SUMMARY = "spaCy's layers and losses sum in x86's order"
PARTS = [
    sums_of("spacy.ml._precomputable_affine", _parser_layer, "sum var mean"),
    sums_of("spacy.ml.models.multi_task", _pretraining),
    sums_of("spacy.pipeline.span_finder", _span_finder),
    sums_of("spacy.pipeline.spancat", _spancat),
    sums_of("spacy.pipeline.textcat", _textcat, "mean sum"),
    sums_of("spacy.pipeline.tok2vec", _tok2vec),
]
