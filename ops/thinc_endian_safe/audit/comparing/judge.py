"""Compares one batch of a record with what this host made of it."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from ..record.recordfile import Frame
from ..report.keys import DocumentRow
from . import runs
from .compare import Gap, Level, compare_calls, compare_labels, compare_numbers, same_labels

# The report stays the same size however much differs.
_SHOWN_DIFFERENCES, _SHOWN_CHARACTERS, _DETAIL_CHARACTERS = 10, 300, 2000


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
    layers: list[LayerGap]
    rows: list[DocumentRow]  # Those that differ, numbered within the batch.
    failure: str | None = None


def batch(
    recorded: Frame,
    found: Frame,
    departures: list[tuple[Frame, Gap]],
    tolerance: float,
    is_backend: bool,
) -> Findings:
    """Labels must be production's, and numbers the reference run's.

    Stock Thinc need not round as the reference does. Where it does not, production is its measure.
    """
    reference = runs.reference_of(recorded)
    against_production = not (
        is_backend or reference is recorded or runs.are_identical(reference, found)
    )
    measure = recorded if against_production else reference
    # Departures come first, because the layers after them only pass their difference on.
    layers = [
        _layer(call, gap._replace(detail=f"{gap.detail} from its own layers on this host"))
        for call, gap in departures
    ]
    layers += _compare_calls(measure, found["calls"], tolerance)
    gaps = [layer.gap._replace(size=None) for layer in layers]
    rows: list[DocumentRow] = []
    documents = zip(recorded["documents"], reference["documents"], measure["documents"])
    for number, ((own, other, was), now) in enumerate(zip(documents, found["documents"]), 1):
        differences = [] if same_labels(own, now) else list(compare_labels(own, now))
        is_relabelled = bool(differences)
        for gap, entry in compare_numbers(was, now, tolerance):
            gaps.append(gap)
            differences += [entry] * (gap.level == Level.DIFFERENT)
        if differences:
            near_tie = is_relabelled and other.get("near_tie", False) and same_labels(other, now)
            rows.append(
                {
                    "document": number,
                    "place": own["place"],
                    "text": own["text"][:_SHOWN_CHARACTERS],
                    "count": len(differences),
                    "differences": [
                        {**each, "detail": each["detail"][:_DETAIL_CHARACTERS]}
                        for each in differences[:_SHOWN_DIFFERENCES]
                    ],
                    "relabelled": is_relabelled,
                    "near_tie": near_tie,
                }
            )
    numbers = (each for document in recorded["documents"] for each in document["numbers"].values())
    return Findings(
        place=recorded["documents"][0]["place"],
        sampled=recorded["sampled"],
        documents=len(found["documents"]),
        against_production=against_production,
        has_digests=any(isinstance(each, str) for each in numbers),
        bits=max((gap.level for gap in gaps), default=Level.IDENTICAL),
        largest=max((gap.size or 0.0 for gap in gaps), default=0.0),
        layers=layers,
        rows=rows,
    )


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
