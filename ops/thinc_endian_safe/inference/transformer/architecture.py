"""An encoder's sizes, and the names and shapes of its weights in a checkpoint."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import Unsupported

Shapes = Mapping[str, tuple[int, ...]]
ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")


class LayerNames(NamedTuple):
    attention_inputs: tuple[str, ...]  # Queries, keys and values, as one matrix or as three.
    attention_output: str
    attention_norm: str
    widening: str
    narrowing: str
    output_norm: str

    def under(self, prefix: str) -> "LayerNames":
        inputs = tuple(prefix + name for name in self.attention_inputs)
        return LayerNames(inputs, *(prefix + name for name in self[1:]))


@dataclass(frozen=True)
class Architecture:
    """Each name stands for a `.weight` and, except in the embeddings' tables, a `.bias`."""

    embeddings: str  # What the names of their weights start with.
    embedding_norm: str
    layers: tuple[LayerNames, ...]  # ALBERT runs the same weights several times.
    vocabulary: int
    max_positions: int
    types: int
    embedding_width: int
    width: int
    inner_width: int
    heads: int
    activation: str
    epsilon: float
    padding_id: int
    # RoBERTa numbers the pieces that are not padding, starting after the padding's ID.
    counts_from_padding: bool
    pooler: str | None = None

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise Unsupported(f"the activation {self.activation!r} needs PyTorch")
        if self.heads < 1 or self.width % self.heads:
            raise ValueError(f"a width of {self.width} cannot be split into {self.heads} heads")

    def shapes(self) -> Shapes:
        """In the order in which the encoder uses them."""
        return {name: shape for stage in self.stages().values() for name, shape in stage.items()}

    def stages(self) -> dict[str, Shapes]:
        """The weights behind each of the encoder's outputs, and then behind the pooler's."""
        stages: dict[str, Shapes] = {"embeddings": dict(self._embedding_shapes())}
        for index, layer in enumerate(self.layers):
            stages[f"layers.{index}"] = dict(self._layer_shapes(layer))
        if self.pooler:
            stages["pooler"] = dict(_with_bias(self.pooler, self.width, self.width))
        return stages

    def _embedding_shapes(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        tables = {"word": self.vocabulary, "position": self.max_positions, "token_type": self.types}
        for kind in filter(tables.get, tables):
            yield f"{self.embeddings}{kind}_embeddings.weight", (tables[kind], self.embedding_width)
        yield from _with_bias(self.embedding_norm, self.embedding_width)
        if self.embedding_width != self.width:
            yield from _with_bias(f"{self.embeddings}projection", self.width, self.embedding_width)

    def _layer_shapes(self, names: LayerNames) -> Iterator[tuple[str, tuple[int, ...]]]:
        for name in names.attention_inputs:
            yield from _with_bias(name, 3 * self.width // len(names.attention_inputs), self.width)
        yield from _with_bias(names.attention_output, self.width, self.width)
        yield from _with_bias(names.attention_norm, self.width)
        yield from _with_bias(names.widening, self.inner_width, self.width)
        yield from _with_bias(names.narrowing, self.width, self.inner_width)
        yield from _with_bias(names.output_norm, self.width)


def _with_bias(name: str, *shape: int) -> Iterator[tuple[str, tuple[int, ...]]]:
    yield f"{name}.weight", shape
    yield f"{name}.bias", shape[:1]


def mismatch(expected: Shapes, found: Shapes) -> str | None:
    """Why these weights do not fit, if they do not."""
    problems = [f"{name!r} is missing" for name in expected if name not in found]
    for name, shape in found.items():
        if name in expected and shape != expected[name]:
            problems.append(f"{name!r} has shape {shape}, not {expected[name]}")
        # Older releases of Hugging Face's library saved this table of 0, 1, 2 and so on.
        elif name not in expected and name != "embeddings.position_ids":
            problems.append(f"{name[:200]!r} is not expected")
    more = [f"and {len(problems) - 5} more"] * (len(problems) > 5)
    return "; ".join(problems[:5] + more) or None
