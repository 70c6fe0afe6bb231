"""Some of spaCy's initialisers, layers and losses sum with NumPy directly too."""

from importlib import import_module

from ...patching.patches import Patch
from .reductions import reroute

_MODULES = (
    "spacy.ml._precomputable_affine",
    "spacy.ml.models.multi_task",
    "spacy.pipeline.span_finder",
    "spacy.pipeline.spancat",
    "spacy.pipeline.textcat",
    "spacy.pipeline.tok2vec",
)


def patches() -> list[Patch]:
    return [patch for name in _MODULES for patch in reroute(import_module(name))]
