"""Some of spaCy's initialisers, layers and losses sum with NumPy directly too."""

from ..hook import ARITHMETIC, Hook
from . import reductions

_FUNCTIONS = {
    "spacy.ml._precomputable_affine": "forward init",
    "spacy.ml.models.multi_task": "get_characters_loss _RandomWords.__init__",
    "spacy.pipeline.span_finder": "SpanFinder.get_loss",
    "spacy.pipeline.spancat": "SpanCategorizer.get_loss",
    "spacy.pipeline.textcat": "TextCategorizer.get_loss TextCategorizer.rehearse",
    "spacy.pipeline.tok2vec": "Tok2Vec.update",
}

HOOK = Hook(
    "component_sums",
    ARITHMETIC,
    "spaCy's layers and losses sum in x86's order",
    reductions.parts(_FUNCTIONS),
)
