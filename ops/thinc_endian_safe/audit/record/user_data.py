"""Whatever custom components put on a Doc, as JSON and arrays that can be compared."""

import dataclasses
import json
from collections import deque
from collections.abc import Mapping, Set
from types import SimpleNamespace
from typing import Any

import numpy

_MAX_DEPTH = 32
_LONG_TEXT = 256


class Outliner:
    """Serves one document. Floats and numeric arrays move to `numbers`.

    A value that was met before becomes a link, so that linked data is as long as it is large.
    Format 1 has no links, and gives up below a depth.
    """

    def __init__(self, numbers: dict[str, Any], opaque_types: set[str], links: bool) -> None:
        self._numbers, self._opaque_types, self._links = numbers, opaque_types, links
        self._met: dict[int | str, tuple[int, Any]] = {}  # Holding a value keeps its id its own.
        self._too_deep: deque[tuple[int, Any]] = deque()

    def json(self, value: Any, name: str) -> str:
        parts = [self._outline(value, name, 0)]
        while self._too_deep:
            number, value = self._too_deep.popleft()
            parts.append(self._contents(value, f"{name}[#{number}]", 0))
        return " ".join(map(json.dumps, parts))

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
        # Dates, decimals, bytes and most records show their value. The default shows an address.
        if " at 0x" not in (shown := repr(value)):
            return shown
        self._opaque_types.add(type(value).__name__)
        return f"<{type(value).__name__}>"


def span_fields(span: Any) -> list[Any]:
    return [span.start, span.end, span.label_, span.kb_id_, span.id_]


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
