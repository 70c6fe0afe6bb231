"""Finds and names the Thinc layers in what a caller passed, without importing spaCy."""

import re
from collections.abc import Iterator
from typing import Any

from thinc.model import Model

ROOT = "model"  # The path of a bare model's outermost combinator.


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


def places(nlp_or_model: Any) -> Iterator[tuple[str, Model]]:
    """Each place in the tree, depth first, with its path. A shared layer comes once per place.

    A path is the component, the index taken at each level, and, for a layer that does work
    of its own, its kind: `tok2vec.1.0.2.maxout`.
    """
    for name, model in models_of(nlp_or_model).items():
        yield from _places(model, [name] if name else [], set())


def _places(node: Model, steps: list[str], seen: set[int]) -> Iterator[tuple[str, Model]]:
    yield ".".join([*steps, kind_of(node.name)] if does_work(node) else steps) or ROOT, node
    if id(node) not in seen:
        seen.add(id(node))
        for index, child in enumerate(node.layers):
            yield from _places(child, [*steps, str(index)], seen)


def layers_by_path(nlp_or_model: Any) -> dict[str, Model]:
    """Each layer once, under the path of its first place."""
    first: dict[int, tuple[str, Model]] = {}
    for path, node in places(nlp_or_model):
        first.setdefault(id(node), (path, node))
    return dict(first.values())


def does_work(node: Model) -> bool:
    """False for combinators such as `chain`, which only pass data between other layers."""
    return not node.layers or bool(node.param_names)


def kind_of(layer_name: str) -> str:
    return re.split(r"[^\w-]", layer_name, maxsplit=1)[0] or "layer"
