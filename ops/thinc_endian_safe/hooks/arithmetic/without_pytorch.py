"""spaCy's transformer plug-ins import PyTorch, and without it break even `spacy.blank`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any, NoReturn

from ...patching import substitution
from ..hook import ARITHMETIC, Hook, Part

_PLUGINS = ("spacy_curated_transformers", "spacy_transformers")
_CURATED = ("architectures", "hf_loader", "scalar_weight")
_HUGGING_FACE = (
    *("data_classes", "util", "layers.hf_shim", "layers.hf_wrapper"),
    *("layers.transformer_model", "layers.trfs2arrays"),
)


def _import_curated(module: Any) -> AbstractContextManager[None]:
    if find_spec("torch") and find_spec("curated_transformers"):
        return nullcontext()
    from ...inference.plugins import stand_ins

    return substitution.in_python_module(module, stand_ins.for_curated())


def _import_hugging_face(module: Any) -> AbstractContextManager[None]:
    if find_spec("torch"):
        return nullcontext()
    from ...inference.plugins import stand_ins

    return substitution.in_python_module(module, stand_ins.for_hugging_face())


def _refuse_alignment(*tokens: Any) -> NoReturn:
    raise ImportError(
        "a slow tokenizer (use_fast = false) needs spacy-alignments, which is not installed and "
        "has no wheel for s390x. Save the pipeline with a fast tokenizer."
    )


def _import_alignment(module: Any) -> AbstractContextManager[None]:
    if find_spec("spacy_alignments"):
        return nullcontext()
    functions = {"get_alignments": _refuse_alignment}
    return substitution.in_compiled_module(
        {"spacy_alignments": {}, "spacy_alignments.tokenizations": functions}
    )


HOOK = Hook(
    "without_pytorch",
    ARITHMETIC,
    "the transformer plug-ins load where PyTorch is absent",
    [
        *(
            Part(f"spacy_curated_transformers.models.{name}", while_importing=_import_curated)
            for name in _CURATED
        ),
        *(
            Part(f"spacy_transformers.{name}", while_importing=_import_hugging_face)
            for name in _HUGGING_FACE
        ),
        Part("spacy_transformers.align", while_importing=_import_alignment),
    ],
    needed=lambda: any(name in sys.modules for name in _PLUGINS),
)
