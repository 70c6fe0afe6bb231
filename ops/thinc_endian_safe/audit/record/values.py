"""Any value that a component puts on a Doc, as JSON and arrays that can be compared.

A value is either described whole, or its type is named as one that was not compared.
"""

import contextlib
import dataclasses
import datetime
import decimal
import enum
import fractions
import json
import pathlib
import re
import uuid
from collections import OrderedDict, deque
from collections.abc import Mapping, Set
from types import SimpleNamespace
from typing import Any

import numpy

WHOLLY_SHOWN = (
    *(bytes, bytearray, complex, range, slice, decimal.Decimal, fractions.Fraction, enum.Enum),
    *(datetime.date, datetime.time, datetime.timedelta, pathlib.PurePath, uuid.UUID),
)
NUMBERS = "<numbers>"
_BUILT_IN = (Mapping, Set, list, tuple, deque, str, int, float)
_MAX_DEPTH = 32
_LONG_TEXT = 256
_ADDRESS = re.compile(" at 0x[0-9a-fA-F]+")


class Outliner:
    """Serves one subject of one document. Floats and numeric arrays move to `numbers`.

    A value that was met before becomes a link, so that linked data is as long as it is large.
    """

    def __init__(
        self, doc: Any, numbers: dict[str, Any], opaque_types: set[str], contents_of_doc: Any
    ) -> None:
        self._doc, self._numbers, self._opaque_types = doc, numbers, opaque_types
        self._contents_of_doc = contents_of_doc
        self._met: dict[int | str, tuple[int, Any]] = {}  # Holding a value keeps its id its own.
        self._too_deep: deque[tuple[int, Any]] = deque()

    def json(self, value: Any, name: str) -> str:
        parts = [self._outline(value, name, 0)]
        while self._too_deep:
            number, value = self._too_deep.popleft()
            parts.append(self._contents(value, f"{name}[#{number}]", 0))
        return " ".join(map(json.dumps, parts))

    def _outline(self, value: Any, name: str, depth: int) -> Any:
        if value is self._doc:
            return {"Doc": "this one"}
        if (key := _identity(value)) is not None:
            if key in self._met:
                return {"link": self._met[key][0]}
            self._met[key] = entry = len(self._met), value
            if depth >= _MAX_DEPTH:
                self._too_deep.append(entry)
                return {"link": entry[0]}
        return self._contents(value, name, depth + 1)

    def _contents(self, value: Any, name: str, depth: int) -> Any:
        kind = type(value)
        if value is None or kind in (str, bool):
            return value
        if kind is int:  # Python refuses to write a huge one in decimal.
            return value if value.bit_length() < 1000 else {"int": hex(value)}
        if kind is list and value and set(map(type, value)) in ({float}, {numpy.float32}):
            value = numpy.array(value)  # One array is far smaller than a list of them.
        if kind is float or is_plain_numeric(value):
            self._numbers[unused_name(name, self._numbers)] = value
            return NUMBERS
        if kind is list:
            return [self._outline(item, f"{name}[{i}]", depth) for i, item in enumerate(value)]
        if kind in (dict, OrderedDict):
            return self._items(value, name, depth)
        if isinstance(value, WHOLLY_SHOWN) and not isinstance(value, numpy.generic):
            return {kind.__name__: _shown(value)}
        if isinstance(value, Set):
            # A set's own order changes from one process to the next.
            parts: Any = sorted(value, key=_sort_key)
        elif (parts := self._parts(value)) is None:
            self._opaque_types.add(kind.__name__)
            return {kind.__name__: _ADDRESS.sub("", repr(value))}
        outline = self._contents(parts, name, depth)
        if isinstance(value, numpy.generic):  # The names of these types depend on NumPy's version.
            return outline
        # A subclass of a container or a number may keep more in its attributes.
        is_subclass = isinstance(value, _BUILT_IN) and not _is_sparse(value)
        if is_subclass and (attributes := getattr(value, "__dict__", None)):
            outline = [outline, self._outline(attributes, f"{name}[attributes]", depth)]
        return {kind.__name__: outline}

    def _items(self, mapping: Any, name: str, depth: int) -> Any:
        items = list(mapping.items())
        if type(mapping) is dict:
            items.sort(key=lambda item: _sort_key(item[0]))
        outlined: list[Any] = []
        for key, item in items:
            place = f"{name}[{key!r}]" if type(key) in (str, int) else f"{name}[{len(outlined)}]"
            outlined.append([self._outline(each, place, depth) for each in (key, item)])
        return {"dict": outlined}

    def _parts(self, value: Any) -> Any:
        """The value in plainer types, or None if we do not know all that it holds."""
        from spacy.lexeme import Lexeme
        from spacy.tokens import Doc, MorphAnalysis, Span, SpanGroup, Token

        if isinstance(value, Doc):
            return self._contents_of_doc(value)
        if isinstance(value, Span):
            return [*span_fields(value), value.doc, value._vector, value._vector_norm]
        if isinstance(value, Token):
            return [value.i, value.doc]
        if isinstance(value, SpanGroup):
            spans = spans_of(value)
            stale = [StaleSpan()] * (len(value) - len(spans))
            return {"name": value.name, "attrs": value.attrs, "spans": spans + stale}
        if isinstance(value, (Lexeme, MorphAnalysis)):
            return str(getattr(value, "text", value))
        if isinstance(value, (numpy.ndarray, numpy.generic)):
            return _parts_of_array(value)
        if _is_sparse(value):
            return _parts_of_sparse(value)
        if isinstance(value, Mapping):
            return (OrderedDict if isinstance(value, OrderedDict) else dict)(value.items())
        if isinstance(value, (list, tuple, deque)):
            return list(value)
        for plain in (float, int, str):
            if isinstance(value, plain):
                return getattr(plain, f"__{plain.__name__}__")(value)
        return _fields_of_record(value)


class StaleSpan:
    """Stands for a span of a group that nobody can read, so that it is listed as not compared."""


def spans_of(group: Any) -> list[Any]:
    """Less those that a merge of tokens has left outside the Doc, or whose Doc is gone."""
    spans = []
    for index in range(len(group)):
        with contextlib.suppress(IndexError, RuntimeError):
            spans.append(group[index])
    return spans


def span_fields(span: Any) -> list[Any]:
    return [span.start, span.end, span.label_, span.kb_id_, span.id_]


def is_plain_numeric(value: Any) -> bool:
    """Long doubles are not, since each kind of CPU has its own."""
    if type(value) is not numpy.ndarray and not isinstance(value, numpy.floating):
        return False
    return value.dtype.kind in "fiub" and value.dtype.itemsize <= 8


def unused_name(name: str, taken: Mapping[str, Any]) -> str:
    """Keys such as 1 and "1" print alike, and a key may have characters that UTF-8 lacks."""
    name = _ADDRESS.sub("", name).encode("utf8", "backslashreplace").decode()
    return f"{name}[{len(taken)}]" if name in taken else name


def _shown(value: Any) -> str:
    """As every version of Python shows it."""
    if isinstance(value, enum.Enum):
        return f"{value.name} {_ADDRESS.sub('', repr(value.value))}"
    zone = f" {value.tzname()}" if getattr(value, "tzinfo", None) else ""
    return repr(value) if isinstance(value, (bytes, bytearray)) else f"{value}{zone}"


def _sort_key(value: Any) -> Any:
    if isinstance(value, (tuple, frozenset)):
        keys = list(map(_sort_key, value))
        return "", keys if isinstance(value, tuple) else sorted(keys)
    # Tokens and spans show only their text.
    place = [getattr(value, name, "") for name in ("idx", "start_char", "label_")]
    return type(value).__name__, f"{_ADDRESS.sub('', repr(value))} {place}"


def _parts_of_array(array: Any) -> Any:
    dtype = array.dtype
    if isinstance(array, numpy.ma.MaskedArray):
        blank: Any = numpy.zeros((), dtype)  # What lies under the mask may never have been set.
        return {"mask": numpy.ma.getmaskarray(array), "data": numpy.asarray(array.filled(blank))}
    if type(array) not in (numpy.ndarray, numpy.matrix, numpy.memmap, numpy.recarray, dtype.type):
        return None
    array = numpy.asarray(array)
    if dtype.names:
        return {name: array[name] for name in dtype.names}
    if dtype.kind in "mM":
        return [dtype.name, array.astype("int64")]
    if dtype.kind == "c":
        return [array.real, array.imag]
    if dtype.kind in "iub" and not array.ndim:
        return array.item()
    if dtype.kind in "fiub":
        return array if is_plain_numeric(array) else None
    return [list(array.shape), array.ravel().tolist()]


def _is_sparse(value: Any) -> bool:
    return type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocoo")


def _parts_of_sparse(matrix: Any) -> Any:
    (entries := matrix.tocoo(copy=True)).sum_duplicates()  # It sorts them too.
    places = getattr(entries, "coords", None) or (entries.row, entries.col)
    shape = list(map(int, matrix.shape))
    return {"shape": shape, "places": numpy.array(places, "int64"), "values": entries.data}


def _fields_of_record(value: Any) -> dict[str, Any] | None:
    """For classes that say that they are only data. Any other may reach a whole application."""
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif hasattr(kind, "__attrs_attrs__"):
        names = [field.name for field in kind.__attrs_attrs__]
    elif any(base.__module__.startswith("pydantic.") for base in kind.__mro__):
        names = ["__pydantic_extra__", "__pydantic_private__"]
    elif isinstance(value, SimpleNamespace):
        names = []
    else:
        return None
    return {**getattr(value, "__dict__", {}), **{n: getattr(value, n, None) for n in names}}


def _identity(value: Any) -> int | str | None:
    """What tells a value that may be large from others. Small ones are simply repeated."""
    if type(value) is str:
        return value if len(value) > _LONG_TEXT else None
    if value is None or isinstance(value, (int, float, numpy.generic, *WHOLLY_SHOWN)):
        return None
    # Whether Python shares two equal tuples of plain values depends on its version.
    is_small = type(value) is tuple and len(value) < 9
    return None if is_small and set(map(type, value)) <= {str, int, float} else id(value)
