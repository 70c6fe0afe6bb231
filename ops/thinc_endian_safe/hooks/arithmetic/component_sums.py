"""Some of spaCy's initialisers, layers and losses sum with NumPy directly too."""

from ..hook import ARITHMETIC, Hook
from . import reductions

HOOK = Hook(
    "component_sums",
    ARITHMETIC,
    "spaCy's layers and losses sum in x86's order",
    reductions.parts(
        "spacy.ml._precomputable_affine",
        "spacy.ml.models.multi_task",
        *(f"spacy.pipeline.{name}" for name in ("span_finder", "spancat", "textcat", "tok2vec")),
    ),
)
