"""The encoder's forward pass. Sequences are laid end to end, so no row depends on its batch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from ... import _kernels
from .architecture import Architecture, LayerNames

_ROWS_A_PASS = 512  # It bounds the memory in use, and changes no result.


class Pieces(NamedTuple):
    """One sequence."""

    ids: Any
    is_key: Any  # False for padding, to which nothing attends.
    types: Any = None


class Encoder:
    def __init__(self, architecture: Architecture, weights: Mapping[str, Any]) -> None:
        self._architecture, self._weights = architecture, weights

    def __call__(self, sequences: Sequence[Pieces], all_layers: bool) -> list[list[Any]]:
        """For each sequence, the embeddings and each layer's output, or only the last of these."""
        return [each for group in _groups(sequences) for each in self._run(group, all_layers)]

    def pooled(self, first_rows: Any) -> Any:
        return _kernels.tanh(self._affine(first_rows, self._architecture.pooler))

    def _run(self, sequences: list[Pieces], all_layers: bool) -> list[list[Any]]:
        lengths = [len(each.ids) for each in sequences]
        is_key = numpy.concatenate([each.is_key for each in sequences])
        outputs = [self._embed(sequences)]
        for layer in self._architecture.layers:
            outputs.append(self._layer(layer, outputs[-1], lengths, is_key))
            del outputs[: 0 if all_layers else -1]
        ends = numpy.cumsum(lengths).tolist()
        return [[each[end - size : end] for each in outputs] for size, end in zip(lengths, ends)]

    def _embed(self, sequences: list[Pieces]) -> Any:
        model = self._architecture
        X = self._look_up("word", "piece", [each.ids for each in sequences])
        if model.types:
            types = [each.ids * 0 if each.types is None else each.types for each in sequences]
            X += self._look_up("token_type", "token type", types)
        X += self._look_up("position", "position", [self._positions(s.ids) for s in sequences])
        X = self._normalize(X, model.embedding_norm)
        is_narrow = model.embedding_width != model.width
        return self._affine(X, f"{model.embeddings}projection") if is_narrow else X

    def _positions(self, ids: Any) -> Any:
        if not self._architecture.counts_from_padding:
            return numpy.arange(len(ids))
        counts = ids != self._architecture.padding_id
        return counts.cumsum() * counts + self._architecture.padding_id

    def _look_up(self, kind: str, what: str, indices: list[Any]) -> Any:
        table = self._weights[f"{self._architecture.embeddings}{kind}_embeddings.weight"]
        rows = numpy.concatenate(indices)
        if len(wrong := rows[(rows < 0) | (rows >= len(table))]):
            raise IndexError(
                f"{what} {wrong[0]} is outside the transformer's table of {len(table)}"
            )
        return table[rows]

    def _layer(self, names: LayerNames, X: Any, lengths: list[int], is_key: Any) -> Any:
        parts = [self._affine(X, name) for name in names.attention_inputs]
        QKV = parts[0] if len(parts) == 1 else numpy.hstack(parts)
        mixed = _kernels.attend(QKV, lengths, is_key, self._architecture.heads)
        X = self._normalize(self._affine(mixed, names.attention_output) + X, names.attention_norm)
        wide = self._activate(self._affine(X, names.widening))
        return self._normalize(self._affine(wide, names.narrowing) + X, names.output_norm)

    def _activate(self, X: Any) -> Any:
        activation = self._architecture.activation
        if activation == "relu":
            return numpy.where(X <= 0, numpy.float32(0), X)  # `maximum` may keep -0 or not.
        return _kernels.gelu(X) if activation == "gelu" else _kernels.gelu_tanh(X)

    def _affine(self, X: Any, name: str | None) -> Any:
        Y = _kernels.gemm(X, self._weights[f"{name}.weight"], trans2=True)
        return numpy.add(Y, self._weights[f"{name}.bias"], out=Y)

    def _normalize(self, X: Any, name: str) -> Any:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return _kernels.layer_norm(X, gain, bias, self._architecture.epsilon)[0]


def _groups(sequences: Sequence[Pieces]) -> Iterator[list[Pieces]]:
    group: list[Pieces] = []
    rows = 0
    for sequence in sequences:
        if group and rows + len(sequence.ids) > _ROWS_A_PASS:
            yield group
            group, rows = [], 0
        group.append(sequence)
        rows += len(sequence.ids)
    if group:
        yield group
