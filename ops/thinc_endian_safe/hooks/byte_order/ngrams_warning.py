"""Skipping the ngrams hook is for serving old models. A new one would inherit the fault."""

import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ... import settings
from ...patching.patches import Patch, Redirect


def _forward(original: Callable[..., Any], model: Any, docs: Any, is_train: bool) -> Any:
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


def patches() -> list[Patch]:
    return [Redirect(import_module("spacy.ml.extract_ngrams").forward, _forward)]
