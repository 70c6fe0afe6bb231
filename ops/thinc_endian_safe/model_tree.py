"""Finds and names the Thinc layers in what a caller passed, without importing spaCy."""

import re
from collections.abc import Iterator
from typing import Any

Layer = Any  # A Thinc Model. The hooks use this module, and may not import Thinc as they load.
ROOT = "model"  # The path of a bare model's outermost combinator.


def models_of(nlp_or_model: Any) -> dict[str, Layer]:
    """A pipeline's models by component name, disabled ones too. A bare model's name is ""."""
    from thinc.model import Model

    if isinstance(nlp_or_model, Model):
        return {"": nlp_or_model}
    if not hasattr(nlp_or_model, "components"):
        kind = type(nlp_or_model).__name__
        raise TypeError(f"expected a spaCy pipeline or a Thinc Model, not {kind}")
    models = {name: getattr(each, "model", None) for name, each in nlp_or_model.components}
    return {name: model for name, model in models.items() if isinstance(model, Model)}


def layers_of(nlp_or_model: Any) -> list[Layer]:
    return [layer for model in models_of(nlp_or_model).values() for layer in model.walk()]


def word_vectors_of(nlp_or_model: Any) -> Any:
    """A pipeline's table of word vectors, or None if it has none that holds an array."""
    vectors = getattr(getattr(nlp_or_model, "vocab", None), "vectors", None)
    return vectors if hasattr(vectors, "data") else None


def places(nlp_or_model: Any) -> Iterator[tuple[str, Layer]]:
    """Each place in the tree, depth first, with its path. A shared layer comes once per place.

    A path is the component, the index taken at each level, and, for a layer that does work
    of its own, its kind: `tok2vec.1.0.2.maxout`.
    """
    for name, model in models_of(nlp_or_model).items():
        yield from _places(model, [name] if name else [], set())


def _places(node: Layer, steps: list[str], seen: set[int]) -> Iterator[tuple[str, Layer]]:
    yield ".".join([*steps, kind_of(node.name)] if does_work(node) else steps) or ROOT, node
    if id(node) not in seen:
        seen.add(id(node))
        for index, child in enumerate(node.layers):
            yield from _places(child, [*steps, str(index)], seen)


def layers_by_path(nlp_or_model: Any) -> dict[str, Layer]:
    """Each layer once, under the path of its first place."""
    first: dict[int, tuple[str, Layer]] = {}
    for path, node in places(nlp_or_model):
        first.setdefault(id(node), (path, node))
    return dict(first.values())


def does_work(node: Layer) -> bool:
    """False for combinators such as `chain`, which only pass data between other layers."""
    return not node.layers or bool(node.param_names)


def kind_of(layer_name: str) -> str:
    return re.split(r"[^\w-]", layer_name, maxsplit=1)[0] or "layer"
