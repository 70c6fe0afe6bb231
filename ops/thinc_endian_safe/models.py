"""Finds the Thinc models in what a caller passed, without importing spaCy."""

from typing import Any

from thinc.model import Model


def models_of(nlp_or_model: Any) -> dict[str, Model]:
    """A pipeline's models by component name, disabled ones too. A bare model's name is ""."""
    if isinstance(nlp_or_model, Model):
        return {"": nlp_or_model}
    if not hasattr(nlp_or_model, "components"):
        raise TypeError(
            f"expected a spaCy pipeline or a Thinc Model, not {type(nlp_or_model).__name__}"
        )
    return {
        name: component.model
        for name, component in nlp_or_model.components
        if isinstance(getattr(component, "model", None), Model)
    }


def word_vectors_of(nlp_or_model: Any) -> Any:
    """A pipeline's table of word vectors, or None if it has none that holds an array."""
    vectors = getattr(getattr(nlp_or_model, "vocab", None), "vectors", None)
    return vectors if hasattr(vectors, "data") else None
