"""A Doc's spans, categories and user data as formats 1 and 2 hold them, to verify old records."""

import dataclasses
import json
from collections import deque
from collections.abc import Mapping, Sequence, Set
from types import SimpleNamespace
from typing import Any

import numpy

from . import extensions
from .values import WHOLLY_SHOWN, Outliner, span_fields

_MAX_DEPTH = 32
_LONG_TEXT = 256


def beyond_tokens(
    doc: Any, opaque_types: set[str], getters: Sequence[str], links: bool
) -> tuple[dict[str, str], dict[str, Any]]:
    labels, numbers = {}, {}
    for name, group in doc.spans.items():
        labels[f"spans {name}"] = json.dumps(list(map(span_fields, group)), ensure_ascii=False)
        if "scores" in group.attrs:
            numbers[f"span scores {name}"] = group.attrs["scores"]
    if doc.cats:
        labels["top category"] = str(max(doc.cats, key=doc.cats.get))
        labels["categories over 0.5"] = ", ".join(str(c) for c, p in doc.cats.items() if p > 0.5)
        numbers.update({f"cats {label}": float(score) for label, score in doc.cats.items()})
    values = {f"user data {key}": value for key, value in doc.user_data.items()}
    values |= {f"extension {name}": extensions.value(doc, name) for name in getters}
    outliner = _Outliner(numbers, opaque_types, links)
    labels |= {name: outliner.json(values[name], name) for name in sorted(values)}
    return labels, numbers


class _Outliner(Outliner):
    """One serves a whole document. Format 1 has no links, and gives up below a depth."""

    def __init__(self, numbers: dict[str, Any], opaque_types: set[str], links: bool) -> None:
        super().__init__(None, numbers, opaque_types, str)
        self._links = links

    def _outline(self, value: Any, name: str, depth: int) -> Any:
        if self._links and (key := _identity(value)) is not None:
            if key in self._met:
                return {"link": self._met[key][0]}
            self._met[key] = entry = len(self._met), value
            if depth >= _MAX_DEPTH:
                self._too_deep.append(entry)
                return {"link": entry[0]}
        return self._contents(value, name, depth)

    def _contents(self, value: Any, name: str, depth: int) -> Any:
        from spacy.tokens import Doc, Span, SpanGroup, Token

        if isinstance(value, (float, numpy.floating)) or _is_numeric_array(value):
            self._numbers[name] = value
            return "<numbers>"
        if isinstance(value, (numpy.ndarray, numpy.generic)):
            value = value.tolist()
        if value is None or isinstance(value, (int, str)):
            return value
        if isinstance(value, Span):
            return {"span": span_fields(value)}
        if isinstance(value, Token):
            return {"token": value.i}
        if isinstance(value, Doc):
            return {"doc": value.text}
        if _is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        elif isinstance(value, Set):
            # A set's own order changes from one process to the next.
            value = sorted(value, key=lambda item: (repr(item), getattr(item, "start", 0)))
        elif isinstance(value, (list, tuple, SpanGroup)) or self._links and type(value) is deque:
            value = list(value)
        elif self._links and isinstance(value, SimpleNamespace):
            value = vars(value)
        if isinstance(value, Mapping) and depth < _MAX_DEPTH:
            items = sorted(((repr(key), item) for key, item in value.items()), key=lambda i: i[0])
            return [[key, self._outline(item, f"{name}[{key}]", depth + 1)] for key, item in items]
        if isinstance(value, list) and depth < _MAX_DEPTH:
            return [self._outline(item, f"{name}[{i}]", depth + 1) for i, item in enumerate(value)]
        if not isinstance(value, WHOLLY_SHOWN):
            self._opaque_types.add(type(value).__name__)
        return f"<{type(value).__name__}>" if " at 0x" in (shown := repr(value)) else shown


def _identity(value: Any) -> int | str | None:
    """What tells a value that may be large from others. Small ones are simply repeated."""
    from spacy.tokens import Doc, SpanGroup

    if isinstance(value, str):
        return value if len(value) > _LONG_TEXT else None
    holders = (Mapping, Set, list, tuple, deque, SimpleNamespace, numpy.ndarray, SpanGroup, Doc)
    return id(value) if isinstance(value, holders) or _is_dataclass(value) else None


def _is_dataclass(value: Any) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _is_numeric_array(value: Any) -> bool:
    return isinstance(value, numpy.ndarray) and value.dtype.kind in "fiub"
