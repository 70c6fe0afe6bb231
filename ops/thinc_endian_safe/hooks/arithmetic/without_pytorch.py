"""spaCy's transformer plug-ins import PyTorch, and without it break even `spacy.blank`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any, NoReturn

from ...patching import substitution
from ..hook import Part

_PLUGINS = ("spacy_curated_transformers", "spacy_transformers")
_CURATED = "architectures hf_loader scalar_weight"
_LAYERS = "hf_shim hf_wrapper transformer_model trfs2arrays"
_NEED_PYTORCH = (
    *(f"spacy_curated_transformers.models.{name}" for name in _CURATED.split()),
    *(f"spacy_transformers.layers.{name}" for name in _LAYERS.split()),
    *("spacy_transformers.data_classes", "spacy_transformers.util"),
)


def _help_to_import(module: Any) -> AbstractContextManager[None]:
    is_curated = module.__name__.startswith("spacy_curated_transformers.")
    if find_spec("torch") and (not is_curated or find_spec("curated_transformers")):
        return nullcontext()
    from ...inference.plugins import stand_ins

    substitutes = stand_ins.for_curated() if is_curated else stand_ins.for_hugging_face()
    return substitution.in_python_module(module, substitutes)


def _refuse_alignment(*tokens: Any) -> NoReturn:
    raise ImportError(
        "a slow tokenizer (use_fast = false) needs spacy-alignments, which is not installed and "
        "has no wheel for s390x. Save the pipeline with a fast tokenizer."
    )


def _import_alignment(module: Any) -> AbstractContextManager[None]:
    if find_spec("spacy_alignments"):
        return nullcontext()
    substitutes = {"spacy_alignments.tokenizations": {"get_alignments": _refuse_alignment}}
    return substitution.in_compiled_module({"spacy_alignments": {}, **substitutes})


SUMMARY = "the transformer plug-ins load where PyTorch is absent"
PARTS = [
    *(Part(module, while_importing=_help_to_import) for module in _NEED_PYTORCH),
    Part("spacy_transformers.align", while_importing=_import_alignment),
]


def is_needed() -> bool:
    return any(name in sys.modules for name in _PLUGINS)
