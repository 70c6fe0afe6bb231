"""What there is to save in a model or a pipeline, under names that come from its structure."""

import hashlib
import json
from typing import Any

import numpy
from thinc.model import Model

from ..disk import digests
from ..inference import plugins
from ..model_tree import layers_by_path, places, word_vectors_of
from . import attrs, parameters

VECTORS = "vocab.vectors"
_FLORET_HASHING = ("minn", "maxn", "hash_count", "hash_seed", "bow", "eow")


class State:
    def __init__(self, nlp_or_model: Any) -> None:
        self._owner = nlp_or_model
        self.layers = layers_by_path(nlp_or_model)
        for path, layer in self.layers.items():
            if layer.shims and not plugins.runner_of(layer):
                raise ValueError(
                    f"the layer {layer.name!r} at {path} keeps its state in a "
                    f"{type(layer.shims[0]).__name__}, which these files cannot hold. Use that "
                    "framework's own format, or the model's to_disk()."
                )
        for name, component in getattr(nlp_or_model, "components", ()):
            model = getattr(component, "model", None)
            if not isinstance(model, (Model, bool, str, type(None))):
                raise ValueError(
                    f"the component {name!r} keeps its state in a {type(model).__name__}, which "
                    "these files cannot hold. Use the pipeline's to_disk()."
                )
        self.parameters = {
            f"{path}.{each.name}": each
            for path, layer in self.layers.items()
            for each in parameters.of(path, layer)
        }
        vectors = word_vectors_of(nlp_or_model)
        self.vectors = vectors if vectors is not None and vectors.data.size else None

    def arrays(self) -> dict[str, Any]:
        """Every array by name. A parameter that is not allocated yet is None."""
        arrays = {name: parameter.value for name, parameter in self.parameters.items()}
        return arrays if self.vectors is None else {**arrays, VECTORS: self.vectors.data}

    def refuse_empty_transformers(self) -> None:
        for name, each in self.parameters.items():
            if each.is_placeholder:
                raise ValueError(
                    f"the transformer has no weights yet, such as {name}: load it first"
                )

    def shared(self) -> dict[str, str]:
        """Where a layer is used more than once: the path of its first place, by each later one."""
        first = {id(layer): path for path, layer in self.layers.items()}
        return {p: first[id(layer)] for p, layer in places(self._owner) if p != first[id(layer)]}

    def labels(self) -> dict[str, list[str]]:
        """What each component's outputs stand for. Weights mean nothing under other labels."""
        return {
            name: _labels_of(pipe)
            for name, pipe in getattr(self._owner, "components", ())
            if any(path.partition(".")[0] == name for path in self.layers)
        }

    def vector_keys(self) -> str | None:
        """A digest of which word has which row."""
        if self.vectors is None:
            return None
        if getattr(self.vectors, "mode", None) == "floret":
            settings = [getattr(self.vectors, name) for name in _FLORET_HASHING]
            return hashlib.sha256(json.dumps(settings).encode()).hexdigest()
        rows = self.vectors.key2row
        keys, values = (numpy.fromiter(part, "uint64") for part in (rows, rows.values()))
        return digests.of_array(numpy.stack([keys, values])[:, keys.argsort()])

    def describe(self) -> dict[str, Any]:
        layers = {
            path: {
                "combinator": combinator_of(layer),
                "dims": {n: int(layer.get_dim(n)) for n in filter(layer.has_dim, layer.dim_names)},
                "attrs": attrs.encode_all(layer),
            }
            for path, layer in self.layers.items()
        }
        return {
            "layers": layers,
            "shared": self.shared(),
            "labels": self.labels(),
            "vector_keys": self.vector_keys(),
        }


def _labels_of(pipe: Any) -> list[str]:
    labels = getattr(pipe, "move_names", None) or getattr(pipe, "labels", ())
    # The trainable lemmatizer's labels are only the numbers of its edit trees.
    return list(map(getattr(getattr(pipe, "trees", None), "tree_to_str", str), labels))


def combinator_of(layer: Any) -> str | None:
    """Which of Thinc's own layers joins this one's children, such as "chain" or "add"."""
    package, _, name = getattr(layer._func, "__module__", "").rpartition(".")
    return name if layer.layers and package == "thinc.layers" else None
