"""Compares one batch of a record with what this host made of it."""

from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from ..record import fields
from ..record.recordfile import Frame
from ..report.keys import Difference, DocumentRow
from . import runs
from .compare import (
    STEP_SCORES,
    STEPS,
    Gap,
    Level,
    compare_calls,
    compare_labels,
    compare_numbers,
    same_labels,
)

# The report stays the same size however much differs.
_SHOWN_DIFFERENCES, _SHOWN_CHARACTERS, _DETAIL_CHARACTERS = 10, 300, 2000


class Rules(NamedTuple):
    tolerance: float = 0.0  # 0 asks for identical bits.
    ignored: tuple[str, ...] = ()  # As they were typed.
    unstable: frozenset[str] = frozenset()  # The subjects that vary on the recording host.
    redact: bool = False


class LayerGap(NamedTuple):
    layer: str
    path: str
    dtype: str
    gap: Gap


class Findings(NamedTuple):
    place: str
    sampled: bool
    documents: int
    # Whether the numbers were held against production's although the reference's differ.
    against_production: bool
    has_digests: bool
    bits: Level
    largest: float
    # From production's numbers, of those that are not the reference's.
    from_production: float
    layers: list[LayerGap]
    rows: list[DocumentRow]  # Those that differ, numbered within the batch.
    scored: dict[str, bool]  # By parser, whether both runs gave the scores of its steps.
    ignored: Counter[str]  # By name, the documents that had it.
    failure: str | None = None


def batch(
    recorded: Frame,
    found: Frame,
    departures: list[tuple[Frame, Gap]],
    rules: Rules,
    is_backend: bool,
) -> Findings:
    """Labels must be production's, and numbers the reference run's.

    Stock Thinc need not round as the reference does. Where it does not, production is its measure.
    """
    reference, has_two_runs = runs.reference_of(recorded), "reference" in recorded
    ignored: Counter[str] = Counter()
    if names := fields.subjects_called(rules.ignored):
        for pair in zip(recorded["documents"], found["documents"]):
            subjects = set().union(*map(fields.subjects_of, pair))
            ignored.update({names[each] for each in subjects & names.keys()})
        recorded, reference, found = (runs.without(r, names) for r in (recorded, reference, found))
    against_production = has_two_runs and not (is_backend or runs.are_identical(reference, found))
    measure = recorded if against_production else reference
    # Departures come first, because the layers after them only pass their difference on.
    layers = [
        _layer(call, gap._replace(detail=f"{gap.detail} from its own layers on this host"))
        for call, gap in departures
    ]
    layers += _compare_calls(measure, found["calls"], rules.tolerance)
    bits = max((layer.gap.level for layer in layers), default=Level.IDENTICAL)
    there, here = (_parsers_in(run) for run in (recorded, found))
    step_gaps = dict.fromkeys(sorted(there & here), Gap())
    rows: list[DocumentRow] = []
    largest = from_production = 0.0
    documents = zip(recorded["documents"], reference["documents"], measure["documents"])
    for number, ((own, other, was), now) in enumerate(zip(documents, found["documents"]), 1):
        differences = [] if same_labels(own, now) else list(compare_labels(own, now))
        is_relabelled = bool(differences)
        gaps = list(compare_numbers(was, now, rules.tolerance))
        if gaps:
            from_production = max(from_production, _largest(compare_numbers(own, now, 0), True))
        its_steps, our_steps = (_steps_as_numbers(each, step_gaps) for each in (own, now))
        for gap, entry in compare_numbers(its_steps, our_steps, rules.tolerance):
            name = entry["field"].removeprefix(STEP_SCORES)
            step_gaps[name] = max(step_gaps[name], gap, key=lambda each: each.severity)
            gaps.append((gap, entry))
        bits = max([bits, *(gap.level for gap, _ in gaps)])
        largest = max(largest, _largest(gaps, rules.redact))
        differences += [entry for gap, entry in gaps if gap.level == Level.DIFFERENT]
        if differences:
            near_tie = is_relabelled and other.get("near_tie", False) and same_labels(other, now)
            near_tie = near_tie and bool(runs.relabelled_subjects(own, now) - rules.unstable)
            rows.append(_row(number, own, differences, is_relabelled, near_tie))
    layers += [LayerGap(STEPS, f"{n}.steps", "float32", gap) for n, gap in step_gaps.items()]
    arrays = (each["numbers"] | each.get("steps", {}) for each in recorded["documents"])
    return Findings(
        place=recorded["documents"][0]["place"],
        sampled=recorded["sampled"],
        documents=len(found["documents"]),
        against_production=against_production,
        has_digests=any(isinstance(value, str) for each in arrays for value in each.values()),
        bits=bits,
        largest=largest,
        from_production=from_production,
        layers=layers,
        rows=rows,
        scored={name: name in step_gaps for name in there | here},
        ignored=ignored,
    )


def _parsers_in(run: Frame) -> set[str]:
    return {name for document in run["documents"] for name in document.get("steps", ())}


def _steps_as_numbers(document: Frame, parsers: Container[str]) -> Frame:
    steps = document.get("steps", {})
    return {"tokens": {}, "numbers": {STEP_SCORES + n: steps[n] for n in steps if n in parsers}}


def _largest(gaps: Iterable[tuple[Gap, Difference]], only_of_models: bool) -> float:
    """A difference in any other field is no score, and can give a value away."""
    sizes = ((entry["field"], gap.size or 0.0) for gap, entry in gaps)
    counted = (size for name, size in sizes if not only_of_models or fields.is_a_models(name, size))
    return max(counted, default=0.0)


def _row(
    number: int, recorded: Frame, differences: list[Difference], relabelled: bool, near_tie: bool
) -> DocumentRow:
    return {
        "document": number,
        "place": recorded["place"],
        "text": recorded["text"][:_SHOWN_CHARACTERS],
        "count": len(differences),
        "differences": [
            {**each, "detail": each["detail"][:_DETAIL_CHARACTERS]}
            for each in differences[:_SHOWN_DIFFERENCES]
        ],
        "relabelled": relabelled,
        "near_tie": near_tie,
    }


def _compare_calls(recorded: Frame, calls: list[Frame], tolerance: float) -> Iterator[LayerGap]:
    found: dict[str, deque[Frame]] = defaultdict(deque)
    for call in calls:
        found[call["path"]].append(call)
    for call in recorded["calls"]:
        if found[call["path"]]:
            again = found[call["path"]].popleft()
            yield _layer(call, *compare_calls(call, again, recorded["sampled"], tolerance))
        else:
            yield _layer(call, Gap(Level.DIFFERENT, detail="did not run"))


def _layer(call: Frame, gap: Gap, dtype: str = "") -> LayerGap:
    return LayerGap(call["layer"], call["path"], dtype or ", ".join(call["dtypes"]), gap)
