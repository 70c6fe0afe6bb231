"""Everything that a pipeline said about one Doc, as labels and numbers that can be compared."""

import json
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy

from ...byteorder import to_native
from . import extensions
from .recordfile import Frame
from .user_data import Outliner, span_fields

_TOKEN_ATTRIBUTES = (
    *("text", "whitespace_", "norm_", "tag_", "pos_", "morph", "lemma_", "dep_"),
    *("is_sent_start", "ent_iob_", "ent_type_", "ent_kb_id_", "ent_id_"),
)
_COLUMNS = {name.rstrip("_"): attrgetter(name) for name in _TOKEN_ATTRIBUTES}
_COLUMNS["head"] = attrgetter("head.i")


def canonical(array: Any) -> Any:
    """Native, and with one kind of NaN: x86 and s390x give theirs different signs."""
    array = to_native(numpy.asarray(array))
    if array.dtype.kind == "f" and (missing := numpy.isnan(array)).any():
        return numpy.where(missing, array.dtype.type("nan"), array)
    return array


def describe(
    doc: Any, opaque_types: set[str], getters: Sequence[str] = (), links: bool = True
) -> Frame:
    """`tokens` and `labels` must match exactly. `numbers` may differ by the tolerance.

    The types of any user data that cannot be compared are added to `opaque_types`.
    """
    words = list(doc)
    numbers = {"tensor": doc.tensor, "vector": doc.vector}
    if doc.vocab.vectors.size:
        numbers["token vectors"] = [token.vector for token in words]
    labels, more = beyond_tokens(doc, opaque_types, getters, links)
    return {
        "tokens": {name: list(map(str, map(read, words))) for name, read in _COLUMNS.items()},
        "labels": labels,
        "numbers": {name: canonical(value) for name, value in (numbers | more).items()},
    }


def beyond_tokens(
    doc: Any, opaque_types: set[str], getters: Sequence[str] = (), links: bool = True
) -> tuple[dict[str, str], dict[str, Any]]:
    """The labels and the numbers of a document's spans, categories and user data."""
    labels, numbers = {}, {}
    for name, group in doc.spans.items():
        labels[f"spans {name}"] = json.dumps(list(map(span_fields, group)), ensure_ascii=False)
        if "scores" in group.attrs:
            numbers[f"span scores {name}"] = group.attrs["scores"]
    if doc.cats:
        # However close two scores are, a different winner is a different answer.
        labels["top category"] = str(max(doc.cats, key=doc.cats.get))
        labels["categories over 0.5"] = ", ".join(str(c) for c, p in doc.cats.items() if p > 0.5)
        numbers.update({f"cats {label}": float(score) for label, score in doc.cats.items()})
    values = {f"user data {key}": value for key, value in doc.user_data.items()}
    values |= {f"extension {name}": extensions.value(doc, name) for name in getters}
    outliner = Outliner(numbers, opaque_types, links)
    # By name, since which of two is the link must not depend on the order in which they were set.
    labels |= {name: outliner.json(values[name], name) for name in sorted(values)}
    return labels, numbers
