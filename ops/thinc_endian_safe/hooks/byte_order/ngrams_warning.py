"""Skipping the ngrams hook is for serving old models. A new one would inherit the fault."""

import warnings
from typing import Any

from ... import settings
from ...patching.functions import redirect
from ...patching.patches import Original
from ..hook import Part


def _forward(original: Original, model: Any, docs: Any, is_train: bool) -> Any:
    features, backprop = original(model, docs, is_train)

    # `is_train` would not do: with_cpu always sets it.
    def warn_and_backprop(gradient: Any) -> Any:
        warnings.warn(
            f"Training an n-gram model with {settings.SKIP}=ngrams. On a big-endian host, this "
            "model will not be portable: x86 will silently give it other answers. Unset the "
            "variable and train from scratch.",
            UserWarning,
            stacklevel=1,
        )
        return backprop(gradient)

    return features, warn_and_backprop if model.attrs["ngram_size"] > 1 else backprop


SUMMARY = "training warns while the ngrams hook is skipped"
PARTS = [Part("spacy.ml.extract_ngrams", [redirect("forward", _forward)])]


def is_needed() -> bool:
    return "ngrams" in settings.skipped_hooks()
