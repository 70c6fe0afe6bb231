"""Everything that a pipeline said about one Doc, as labels and numbers that can be compared."""

import dataclasses
import json
from collections.abc import Mapping, Set
from typing import Any

import numpy

from ...byteorder import to_native
from .recordfile import Frame

_TOKEN_ATTRIBUTES = (
    *("text", "whitespace_", "norm_", "tag_", "pos_", "morph", "lemma_", "dep_"),
    *("is_sent_start", "ent_iob_", "ent_type_", "ent_kb_id_", "ent_id_"),
)
_MAX_DEPTH = 32  # User data may hold itself.


def canonical(array: Any) -> Any:
    """Native, and with one kind of NaN: x86 and s390x give theirs different signs."""
    array = to_native(numpy.asarray(array))
    if array.dtype.kind == "f" and (missing := numpy.isnan(array)).any():
        return numpy.where(missing, array.dtype.type("nan"), array)
    return array


def describe(doc: Any, opaque_types: set[str]) -> Frame:
    """`tokens` and `labels` must match exactly. `numbers` may differ by the tolerance.

    The types of any user data that cannot be compared are added to `opaque_types`.
    """
    tokens = {
        name.rstrip("_"): [str(getattr(token, name)) for token in doc] for name in _TOKEN_ATTRIBUTES
    }
    tokens["head"] = [str(token.head.i) for token in doc]
    labels, numbers = {}, {"tensor": doc.tensor, "vector": doc.vector}
    if doc.vocab.vectors.size:
        numbers["token vectors"] = [token.vector for token in doc]
    for name, group in doc.spans.items():
        labels[f"spans {name}"] = json.dumps(list(map(_span, group)), ensure_ascii=False)
        if "scores" in group.attrs:
            numbers[f"span scores {name}"] = group.attrs["scores"]
    if doc.cats:
        # However close two scores are, a different winner is a different answer.
        labels["top category"] = str(max(doc.cats, key=doc.cats.get))
        labels["categories over 0.5"] = ", ".join(str(c) for c, p in doc.cats.items() if p > 0.5)
        numbers.update({f"cats {label}": float(score) for label, score in doc.cats.items()})
    user_data = _UserData(numbers, opaque_types)
    for key, value in doc.user_data.items():
        name = f"user data {key}"
        labels[name] = json.dumps(user_data.outline(value, name))
    return {
        "tokens": tokens,
        "labels": labels,
        "numbers": {name: canonical(value) for name, value in numbers.items()},
    }


def _span(span: Any) -> list[Any]:
    return [span.start, span.end, span.label_, span.kb_id_, span.id_]


@dataclasses.dataclass
class _UserData:
    numbers: dict[str, Any]
    opaque_types: set[str]

    def outline(self, value: Any, name: str, depth: int = 0) -> Any:
        """`value` as JSON, with its floats and numeric arrays moved to `numbers`."""
        from spacy.tokens import Doc, Span, SpanGroup, Token

        if isinstance(value, (float, numpy.floating)) or _is_numeric_array(value):
            self.numbers[name] = value
            return "<numbers>"
        if isinstance(value, (numpy.ndarray, numpy.generic)):
            value = value.tolist()
        if value is None or isinstance(value, (int, str)):
            return value
        if isinstance(value, Span):
            return {"span": _span(value)}
        if isinstance(value, Token):
            return {"token": value.i}
        if isinstance(value, Doc):
            return {"doc": value.text}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        elif isinstance(value, Set):
            # A set's own order changes from one process to the next.
            value = sorted(value, key=lambda item: (repr(item), getattr(item, "start", 0)))
        elif isinstance(value, (list, tuple, SpanGroup)):
            value = list(value)
        if isinstance(value, Mapping) and depth < _MAX_DEPTH:
            items = sorted(((repr(key), item) for key, item in value.items()), key=lambda i: i[0])
            return [[key, self.outline(item, f"{name}[{key}]", depth + 1)] for key, item in items]
        if isinstance(value, list) and depth < _MAX_DEPTH:
            return [self.outline(item, f"{name}[{i}]", depth + 1) for i, item in enumerate(value)]
        # Dates, decimals, bytes and most records show their value. The default shows an address.
        if " at 0x" not in (shown := repr(value)):
            return shown
        self.opaque_types.add(type(value).__name__)
        return f"<{type(value).__name__}>"


def _is_numeric_array(value: Any) -> bool:
    return isinstance(value, numpy.ndarray) and value.dtype.kind in "fiub"
