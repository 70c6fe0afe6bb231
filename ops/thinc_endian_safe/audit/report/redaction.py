"""Builds a report from a list of what may be shown. Whatever is not on it is left out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..record import fields
from .keys import Difference, RecordReport, VerifyReport

# Every worker imports this module, and the readers of texts are slow to import.
Text = TypeVar("Text")
AnyReport = TypeVar("AnyReport", RecordReport, VerifyReport)

REDACTED = "[redacted]"

# What counts, judges, or describes the hosts and the pipeline. The sentences are still empty.
_OF_A_REPORT = """
    ok verdict labels bits tolerance same_files expected_machine on_another_machine redacted
    documents tokens sampled runs different_documents relabelled_documents largest_difference
    difference_from_production failure changed_files changed_parameters ignored unscored_components
    uncompared_types record recorded verified host workers caveats not_compared notes
"""
_OF_A_LAYER = "layer path dtype verdict max_difference detail"
_OF_A_DOCUMENT = "document count relabelled near_tie"
# The fields that spaCy names. Any other name may hold data.
_NAMED = re.compile(
    "text|whitespace|norm|tag|pos|morph|lemma|dep|head|is_sent_start|ent_(iob|type|kb_id|id)"
    "|top category|categories over 0.5|tensor|vector|token vectors|sentiment|vector_norm|hooks"
    r"|unusual tensor|step scores .*|extension (Doc|Span|Token)\.\w+"
)
_KINDS = re.compile("user data|spans|span (scores|attr|group)|stale spans|cats")
_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
_NUMBERS = re.compile(f"differs by up to {_NUMBER}|was {_NUMBER}, is {_NUMBER}$")
_CHANGE = re.compile("was '([^']*)', is '([^']*)'")
_WITH_LABELS = {"tag", "morph", "dep", "ent_type", "top category", "categories over 0.5"}
_WITH_FIXED_VALUES = {"pos", "head", "is_sent_start", "ent_iob"}


def redacted(report: AnyReport, labels: set[str]) -> AnyReport:
    """`labels` are those that the pipeline declares. A component can make any other of a text."""

    def by_label(counts: dict[str, int]) -> dict[str, int]:
        shown: Counter[str] = Counter()
        for label, count in counts.items():
            shown[label if label in labels else REDACTED] += count
        return dict(shown)

    layer = _only(_OF_A_LAYER, place=place)
    # A rule's id can be a customer's. A rule with no id is named by its label or its number.
    rules = _only(
        "component rules unused",
        names=lambda names: [name for name in names if name in labels or name.isdigit()],
    )
    show = _only(
        _OF_A_REPORT,
        first_divergence=layer,
        layers=_each(layer),
        differences=_each(
            _only(_OF_A_DOCUMENT, place=place, differences=_each(lambda d: _difference(d, labels)))
        ),
        unstable_fields=_each(_only("component cause", field=lambda name: field(name, labels))),
        coverage=_only(
            "documents tokens unused_components",
            **dict.fromkeys(("entities", "categories", "spans"), by_label),
            unused_rules=_each(rules),
        ),
    )
    return show(report)


def texts(found: Iterable[Text], source: Path) -> Iterator[Text]:
    """A reader's error may quote a row, or name a file in a folder."""
    try:
        yield from found
    except (ValueError, OSError):
        raise ValueError(
            f"cannot read the texts in {source}. The cause may quote them, so it is shown only "
            "without --redact."
        ) from None


def place(where: str) -> str:
    """A file's name can be a customer's."""
    return where if re.fullmatch(r"(line|row|item|document) \d+", where) else REDACTED


def cause(error: BaseException, redact: bool) -> str:
    return f"{type(error).__name__}: {'its message is redacted' if redact else error}"


def _only(whole: str, **in_part: Any) -> Any:
    """For a dict: the keys that are shown whole, and a function for each that is shown in part."""
    ways = dict.fromkeys(whole.split(), lambda value: value) | in_part

    def show(values: dict[str, Any]) -> dict[str, Any]:
        return {
            key: REDACTED if key not in ways else None if value is None else ways[key](value)
            for key, value in values.items()
        }

    return show


def _each(show: Any) -> Any:
    return lambda items: list(map(show, items))


def field(name: str, labels: set[str]) -> str:
    subject = fields.subject(name)
    if _NAMED.fullmatch(subject) or (name.startswith("cats ") and name[5:] in labels):
        return subject
    kind = _KINDS.match(name)
    return kind[0] if kind else REDACTED


def _are_scores(name: str, detail: str) -> bool:
    found = _NUMBERS.match(detail)
    numbers = [float(each) for each in found.groups() if each] if found else []
    return bool(numbers) and all(fields.is_a_models(name, each) for each in numbers)


def _difference(entry: Difference, labels: set[str]) -> Difference:
    name, detail = entry["field"], entry["detail"]
    change = _CHANGE.fullmatch(detail)
    may_show = (
        name in _WITH_FIXED_VALUES
        or (name in _WITH_LABELS and change and {*change.groups()} <= labels | {""})
        or (_are_scores(name, detail) and (not name.startswith("cats ") or name[5:] in labels))
    )
    shown = detail if may_show else "differs"
    return {"field": field(name, labels), "token": entry["token"], "word": None, "detail": shown}
