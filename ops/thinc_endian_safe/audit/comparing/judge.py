"""Compares one batch of a record with what this host made of it."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..model import Frame, fields
from ..model.differences import STEPS, DocumentGap, Failure, FieldGap, Gap, LayerGap, Level
from ..model.job import Rules
from . import runs
from .compare import compare_calls, compare_labels, compare_numbers, same_labels

# The report stays the same size however much differs.
_KEPT_FIELDS, _KEPT_CHARACTERS = 10, 300
_STEP_SCORES = "step scores "


@dataclass
class Findings:
    place: str
    sampled: bool
    documents: int
    has_digests: bool
    scored: dict[str, bool]  # By parser, whether both runs gave the scores of its steps.
    # Whether the numbers were held against production's although the reference's differ.
    against_production: bool = False
    bits: Level = Level.IDENTICAL
    largest: float = 0.0
    from_production: float = 0.0  # Of the numbers that are not the reference's.
    layers: list[LayerGap] = field(default_factory=list)
    differing: list[DocumentGap] = field(default_factory=list)  # Numbered within the batch.
    ignored: Counter[str] = field(default_factory=Counter)  # By name, the documents that had it.
    failure: Failure | None = None


def batch(recorded: Frame, found: Frame, rules: Rules, is_backend: bool) -> Findings:
    """Labels must be production's, and numbers the reference run's.

    Stock Thinc need not round as the reference does. Where it does not, production is its measure.
    """
    findings, reference = _outline(recorded, found), runs.reference_of(recorded)
    if names := fields.subjects_called(rules.ignored):
        for pair in zip(recorded["documents"], found["documents"]):
            subjects = set().union(*map(fields.subjects_of, pair))
            findings.ignored.update({names[each] for each in subjects & names.keys()})
        recorded, reference, found = (runs.without(r, names) for r in (recorded, reference, found))
    if "reference" in recorded and not (is_backend or runs.are_identical(reference, found)):
        findings.against_production = True
    measure = recorded if findings.against_production else reference
    findings.layers += _compare_calls(measure, found["calls"], rules.tolerance)
    steps = {name: Gap() for name, both in sorted(findings.scored.items()) if both}
    documents = (run["documents"] for run in (recorded, reference, measure, found))
    for number, (own, other, was, now) in enumerate(zip(*documents), 1):
        gaps = list(compare_numbers(was, now, rules.tolerance))
        if gaps:
            findings.from_production = max(findings.from_production, _of_scores(own, now))
        gaps += _compare_steps(own, now, steps, rules.tolerance)
        findings.bits = max([findings.bits, *(each.gap.level for each in gaps)])
        findings.largest = max([findings.largest, *(each.gap.size or 0.0 for each in gaps)])
        findings.differing += _document(number, own, other, now, gaps, rules)
    findings.layers += (LayerGap(STEPS, f"{n}.steps", "float32", gap) for n, gap in steps.items())
    findings.bits = max([findings.bits, *(layer.gap.level for layer in findings.layers)])
    return findings


def _outline(recorded: Frame, found: Frame) -> Findings:
    there, here = (
        {name for document in run["documents"] for name in document.get("steps", ())}
        for run in (recorded, found)
    )
    arrays = (each["numbers"] | each.get("steps", {}) for each in recorded["documents"])
    return Findings(
        place=recorded["documents"][0]["place"],
        sampled=recorded["sampled"],
        documents=len(found["documents"]),
        has_digests=any(isinstance(value, str) for each in arrays for value in each.values()),
        scored={name: name in there & here for name in there | here},
        # They come first, because the layers after them only pass their difference on.
        layers=list(found.get("departures", ())),
    )


def _document(
    number: int, own: Frame, other: Frame, now: Frame, numbers: list[FieldGap], rules: Rules
) -> Iterator[DocumentGap]:
    """`own` is production's, and `other` the reference run's."""
    labels = [] if same_labels(own, now) else list(compare_labels(own, now))
    if gaps := labels + [each for each in numbers if each.gap.level == Level.DIFFERENT]:
        near_tie = other.get("near_tie", False) and same_labels(other, now)
        near_tie = near_tie and bool(runs.relabelled_subjects(own, now) - rules.unstable)
        text, kept = own["text"][:_KEPT_CHARACTERS], gaps[:_KEPT_FIELDS]
        yield DocumentGap(number, own["place"], text, len(gaps), kept, bool(labels), near_tie)


def _compare_steps(
    own: Frame, now: Frame, worst: dict[str, Gap], tolerance: float
) -> Iterator[FieldGap]:
    was, found = (
        {"tokens": {}, "numbers": {_STEP_SCORES + n: steps[n] for n in steps if n in worst}}
        for steps in (own.get("steps", {}), now.get("steps", {}))
    )
    for each in compare_numbers(was, found, tolerance):
        name = each.field.removeprefix(_STEP_SCORES)
        worst[name] = max(worst[name], each.gap, key=lambda gap: gap.severity)
        yield each


def _of_scores(own: Frame, now: Frame) -> float:
    sizes = ((each.field, each.gap.size or 0.0) for each in compare_numbers(own, now, 0))
    return max((size for name, size in sizes if fields.is_a_models(name, size)), default=0.0)


def _compare_calls(recorded: Frame, calls: Iterable[Frame], tolerance: float) -> Iterator[LayerGap]:
    found: dict[str, deque[Frame]] = defaultdict(deque)
    for call in calls:
        found[call["path"]].append(call)
    for call in recorded["calls"]:
        gap, dtype = Gap(Level.DIFFERENT, "did not run"), ", ".join(call["dtypes"])
        if again := found[call["path"]]:
            gap, dtype = compare_calls(call, again.popleft(), recorded["sampled"], tolerance)
        yield LayerGap(call["layer"], call["path"], dtype, gap)
