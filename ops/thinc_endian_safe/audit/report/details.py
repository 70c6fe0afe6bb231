"""Puts what has been found into the words and the rows of the JSON, as far as it may be shown."""

from collections import Counter
from typing import Any

from ... import settings
from ..model.differences import FUSED, DocumentGap, Failure, Gap, LayerGap
from ..model.job import Counts, Description
from ..model.keys import Coverage, DocumentRow, LayerRow, UnstableField, Verdict
from .redaction import Redactor

VERDICTS: tuple[Verdict, ...] = ("bit-identical", "within tolerance", "different")
_SHOWN_RULES, _SHOWN_CHARACTERS = 20, 2000
_PHRASES = {
    "": "",
    "label": "was {was!r}, is {now!r}",
    "number": "was {was}, is {now}",
    "shape": "was {was}, is {now}",
    "size": "differs by up to {size:.3g}",
    "integers": "{now:,} of {was:,} integers differ",
    "new NaN": "{now:,} of {was:,} values are a new NaN",
    "infinite": "{now:,} of {was:,} values became or stopped being infinite or NaN",
    "missing": "missing here",
    "added": "not in the record",
    "digest": "differs, and the record has only its digest",
    "outside the sample": "differs, in a document outside the sample",
    "did not run": "did not run",
    "parameter": "its parameter {now} differs",
    "redacted": "differs",
}


def _phrase(gap: Gap) -> str:
    return _PHRASES[gap.kind].format(**gap._asdict())[:_SHOWN_CHARACTERS]


def document(found: DocumentGap, shown: Redactor) -> DocumentRow:
    return {
        "document": found.number,
        "place": shown.place(found.place),
        "text": shown.text(found.text),
        "count": found.total,
        "differences": [
            {
                "field": shown.field(field),
                "token": token,
                "word": None if shown.is_on else word,
                "detail": _phrase(shown.gap(gap, field)),
            }
            for field, gap, token, word in found.fields
        ],
        "relabelled": found.relabelled,
        "near_tie": found.near_tie,
    }


def layer(found: LayerGap, shown: Redactor) -> LayerRow:
    gap = shown.gap(found.gap)
    return {
        "layer": found.layer,
        "path": found.path,
        "dtype": found.dtype,
        "verdict": VERDICTS[gap.level],
        "max_difference": gap.size if gap.level else 0.0,
        "detail": _phrase(gap) + (" from its own layers here" if found.layer == FUSED else ""),
        "place": found.place and shown.place(found.place),
    }


def failure(found: Failure | LayerGap, shown: Redactor) -> str:
    if isinstance(found, LayerGap):
        fault = f"the fused path at {found.path} {layer(found, shown)['detail']}"
        return f"{fault}. Report this fault, and meanwhile set {settings.SKIP}=fused_layers."
    places = " to ".join(dict.fromkeys(map(shown.place, found.places[:1] + found.places[-1:])))
    what = {
        "answering": f"the pipeline failed on {places}",
        "repeating": "the pipeline failed on texts that it had answered",
        "reading back": f"cannot record the answers for {places} so that they verify",
    }[found.stage]
    message = "its message is redacted" if shown.is_on else found.message
    return f"{what}: {shown.type(found.type)}: {message}"


def unstable_field(found: UnstableField, shown: Redactor) -> UnstableField:
    return {**found, "field": shown.field(found["field"])}


def coverage(pipeline: Description, counts: Counts, shown: Redactor) -> Coverage:
    by_kind: Any = {kind: Counter() for kind in ("entities", "categories", "spans")}
    for kind, label in sorted({*pipeline.labels, *counts.labels}):
        by_kind[kind][shown.label(label)] += counts.labels[kind, label]
    unused: Any = []
    for name, rules in pipeline.rules.items():
        if idle := [rule for rule in rules if (name, rule) not in counts.rules]:
            # A rule's id can be a customer's. One with no id is named by its label or its number.
            names = [r for r in idle[:_SHOWN_RULES] if r.isdigit() or shown.label(r) == r]
            counted = {"rules": len(rules), "unused": len(idle)}
            unused.append({"component": name, **counted, "names": names})
    return {
        "documents": counts.documents,
        "tokens": counts.tokens,
        "entities": dict(by_kind["entities"]),
        "categories": dict(by_kind["categories"]),
        "spans": dict(by_kind["spans"]),
        "unused_components": [n for n in pipeline.components if n not in counts.components],
        "unused_rules": unused,
    }
