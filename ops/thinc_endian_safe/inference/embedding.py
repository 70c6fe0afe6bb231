"""spaCy's MultiHashEmbed in one compiled call, which embeds each distinct token once."""

from typing import Any, NamedTuple

import numpy

from .. import _kernels
from .recognition import MaxoutLayer, in_sequence, kind, maxout_layer


class Embedding(NamedTuple):
    features: Any  # The layer that reads the tokens' attributes.
    tables: list[tuple[Any, int, int]]  # Vectors, column and seed.
    vectors: Any  # The layer of static vectors, or None.
    layer: MaxoutLayer

    def predict(self, docs: Any) -> list[Any] | None:
        """None leaves the input to Thinc's layers."""
        if type(docs) not in (list, tuple) or not any(map(len, docs)):
            return None
        by_doc = self.features.predict(docs)
        features = by_doc[0] if len(by_doc) == 1 else numpy.concatenate(by_doc)
        if self.vectors is None:
            extra = numpy.empty((len(features), 0), "f")
        else:
            extra = self.vectors.predict(docs).data
        rows = _kernels.embed(features, self.tables, extra, self.layer)
        if rows is None:
            return None
        outputs, end = [], 0
        for each in by_doc:
            start, end = end, end + len(each)
            outputs.append(rows[start:end])
        return outputs


def recognise(chain: Any) -> Embedding | None:
    if len(chain.layers) < 3 or kind(chain.layers[-1]) != "ragged2list":
        return None
    *inputs, mixer, _ = chain.layers
    vectors = None
    if len(inputs) == 1 and kind(inputs[0]) == "concatenate" and len(inputs[0].layers) == 2:
        *inputs, vectors = inputs[0].layers
        if kind(vectors) != "staticvectors":
            return None
    kinds, steps = in_sequence([*inputs, mixer])
    if kinds != ["featureextractor", "list2ragged", "with_array", "with_array"]:
        return None
    kinds, mixing = in_sequence(steps[3].layers)
    layer = maxout_layer(*mixing) if kinds == ["maxout", "layernorm"] else None
    tables = _tables(steps[2].layers[0])
    return Embedding(steps[0], tables, vectors, layer) if layer and tables else None


def _tables(node: Any) -> list[tuple[Any, int, int]] | None:
    tables = []
    for branch in node.layers if kind(node) == "concatenate" else [node]:
        kinds, steps = in_sequence([branch])
        if kinds != ["array_getitem", "hashembed"] or not steps[1].has_param("E"):
            return None
        index, seed = steps[0].attrs["index"], steps[1].attrs["seed"]
        if type(index) is not tuple or [*map(type, (*index, seed))] != [slice, int, int]:
            return None
        if index[0] != slice(0, None):
            return None
        tables.append((steps[1].get_param("E"), index[1], seed))
    return tables
