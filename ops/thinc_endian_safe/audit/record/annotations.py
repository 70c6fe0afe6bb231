"""Everything that a pipeline said about one Doc, as labels and numbers that can be compared."""

import json
from collections.abc import Sequence
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy

from ...byteorder import to_native
from ..model import Frame, fields
from ..model.job import FORMAT
from . import early_formats, extensions
from .values import Outliner, StaleSpan, is_plain_numeric, span_fields, spans_of, unused_name

_TOKEN_ATTRIBUTES = (
    *("text", "whitespace_", "norm_", "tag_", "pos_", "morph", "lemma_", "dep_"),
    *("is_sent_start", "ent_iob_", "ent_type_", "ent_kb_id_", "ent_id_"),
)
_HOOKS = ("user_hooks", "user_span_hooks", "user_token_hooks")
_COLUMNS = {name.rstrip("_"): attrgetter(name) for name in _TOKEN_ATTRIBUTES}
_COLUMNS["head"] = attrgetter("head.i")


def canonical(array: Any) -> Any:
    """Native, and with one kind of NaN: x86 and s390x give theirs different signs."""
    array = to_native(numpy.asarray(array))
    if array.dtype.kind == "f" and (missing := numpy.isnan(array)).any():
        return numpy.where(missing, array.dtype.type("nan"), array)
    return array


def describe(
    doc: Any, opaque_types: set[str], getters: Sequence[str] = (), format: int = FORMAT
) -> Frame:
    """`tokens` and `labels` must match exactly. `numbers` may differ by the tolerance.

    The types of any values that cannot be compared are added to `opaque_types`.
    """
    words, numbers = list(doc), {}
    if is_plain_numeric(doc.tensor):
        numbers["tensor"] = doc.tensor
    if format < 3:
        labels, more = early_formats.beyond_tokens(doc, opaque_types, getters, links=format > 1)
        more |= _vectors(doc, words)
    else:
        labels, more = beyond_tokens(doc, opaque_types, getters, _vectors(doc, words))
    return {
        "tokens": _columns(words),
        "labels": labels,
        "numbers": {name: canonical(value) for name, value in (numbers | more).items()},
    }


def beyond_tokens(
    doc: Any, opaque_types: set[str], getters: Sequence[str] = (), more: Frame | None = None
) -> tuple[dict[str, str], dict[str, Any]]:
    """The labels and the numbers of all that is on a document besides its tokens and tensor."""
    labels, values = _decisions(doc), {**(more or {}), **_values(doc)}
    values |= {f"extension {name}": extensions.value(doc, name) for name in getters}
    numbers: dict[str, Any] = {}
    # No link leads from one subject into another, so each can be ignored on its own.
    outliners: dict[str, Outliner] = {}
    for name, value in sorted(values.items()):
        if not fields.is_users(name) and (type(value) is float or is_plain_numeric(value)):
            numbers[name] = value
            continue
        if (subject := fields.subject(name)) not in outliners:
            outliners[subject] = Outliner(doc, numbers, opaque_types, _contents)
        labels[name] = outliners[subject].json(value, name)
    return labels, numbers


def scores_of_categories(doc: Any) -> dict[Any, Any]:
    return {label: score for label, score in doc.cats.items() if isinstance(score, Real)}


def _columns(words: list[Any]) -> dict[str, list[str]]:
    return {name: list(map(str, map(read, words))) for name, read in _COLUMNS.items()}


def _vectors(doc: Any, words: list[Any]) -> dict[str, Any]:
    has_table = doc.vocab.vectors.size
    vectors = {"vector": doc.vector} if has_table or is_plain_numeric(doc.tensor) else {}
    if has_table:
        vectors["token vectors"] = numpy.asarray([token.vector for token in words])
    return vectors


def _decisions(doc: Any) -> dict[str, str]:
    labels: dict[str, str] = {}
    for name, group in doc.spans.items():
        spans = json.dumps(list(map(span_fields, spans_of(group))), ensure_ascii=False)
        labels[unused_name(f"spans {name}", labels)] = spans
    if scores := scores_of_categories(doc):
        # However close two scores are, a different winner is a different answer.
        labels["top category"] = str(max(scores, key=scores.__getitem__))
        chosen = sorted(str(label) for label, score in scores.items() if score > 0.5)
        labels["categories over 0.5"] = ", ".join(chosen)
    return labels


def _values(doc: Any) -> dict[str, Any]:
    """By field, whatever a component may have set to any value."""
    found = [("user data", key, value) for key, value in doc.user_data.items()]
    scores = scores_of_categories(doc)
    found += [("cats", key, float(v) if key in scores else v) for key, v in doc.cats.items()]
    for name, group in doc.spans.items():
        found += [
            ("span scores" if key == "scores" else f"span attr {key!r} of", name, value)
            for key, value in group.attrs.items()
        ]
        found += [("stale spans", name, StaleSpan())] * (len(spans_of(group)) < len(group))
        found += [("span group", name, group.name)] * (group.name != name)
    values: dict[str, Any] = {}
    for kind, key, value in sorted(found, key=lambda each: type(each[1]).__name__):
        values[unused_name(f"{kind} {key}", values)] = value
    seldom_set = {
        "sentiment": doc.sentiment or None,
        "vector_norm": doc._vector_norm,
        "hooks": {kind: getattr(doc, kind) for kind in _HOOKS if getattr(doc, kind)} or None,
        "unusual tensor": None if is_plain_numeric(doc.tensor) else [doc.tensor],
    }
    return values | {name: value for name, value in seldom_set.items() if value is not None}


def _contents(doc: Any) -> dict[str, Any]:
    """Of a Doc that is itself a value."""
    return {"tensor": doc.tensor, **_columns(list(doc)), **_decisions(doc), **_values(doc)}
