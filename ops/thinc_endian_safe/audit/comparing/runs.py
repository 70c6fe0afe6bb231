"""How a batch of a record holds its runs: production's whole, and the reference's departures."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

from ..model import Frame, fields
from ..model.differences import ROUNDING, Level
from .compare import compare_arrays, compare_labels, compare_numbers, digest, same_labels

# An array of up to this many values is hardly larger than its digest.
_SMALL = 16


@dataclass
class Disagreement:
    """Between the two runs, by subject. Rounding is one cause, and a field that varies another."""

    in_layers: bool = False
    largest: dict[str, float] = field(default_factory=dict)
    relabelled: Counter[frozenset[str]] = field(default_factory=Counter)  # Counts documents.
    # The subjects in which it may be more than rounding.
    suspects: set[str] = field(default_factory=set)

    def add(self, other: "Disagreement") -> None:
        self.in_layers |= other.in_layers
        self.largest |= {n: max(size, self.largest.get(n, 0)) for n, size in other.largest.items()}
        self.relabelled += other.relabelled
        self.suspects |= other.suspects

    def from_rounding(self, unstable: set[str]) -> Frame:
        """The fields of the record's last frame."""
        sizes = {subject: size for subject, size in self.largest.items() if subject not in unstable}
        of_models = [size for subject, size in sizes.items() if fields.is_a_models(subject, size)]
        relabelled = sum(count for each, count in self.relabelled.items() if each - unstable)
        return {
            "two_runs": bool(sizes or relabelled or (self.in_layers and not unstable)),
            "largest_difference": max(of_models, default=0.0),
            "relabelled_documents": relabelled,
        }


def joined(production: Frame, reference: Frame) -> tuple[Frame, Disagreement]:
    """The batch to store. Stock spaCy hides its parsers' scores, so those are the reference's."""
    found = Disagreement(in_layers=_digests(production) != _digests(reference))
    documents = []
    for own, other in zip(production["documents"], reference["documents"]):
        own["steps"] = other["steps"]
        labels = own["labels"].keys() | other["labels"].keys()
        gaps = {
            name: compare_arrays(own["numbers"].get(name), other["numbers"].get(name), ROUNDING)
            for name in own["numbers"] | other["numbers"]
        }
        for name, gap in (each for each in gaps.items() if each[1].level):
            subject = fields.subject(name, labels)
            found.largest[subject] = max(found.largest.get(subject, 0), gap.size or 0.0)
            if gap.level == Level.DIFFERENT or fields.is_users(subject):
                found.suspects.add(subject)
        differing = {n: each if gaps[n].level else None for n, each in other["numbers"].items()}
        kept: Frame = {"numbers": differing}
        if changed := relabelled_subjects(own, other):
            found.relabelled[changed] += 1
            found.suspects |= changed
            # The weights and the text are the same, so rounding may have tipped the balance.
            is_close = "tensor" not in gaps or gaps["tensor"].level < Level.DIFFERENT
            kept |= {part: other[part] for part in ("tokens", "labels")}
            kept["near_tie"] = found.in_layers and is_close
        documents.append(kept)
    if found.in_layers or found.largest or found.relabelled:
        reference = {"documents": documents, "calls": reference["calls"]}
        production = production | {"reference": reference}
    return production, found


def relabelled_subjects(one: Frame, other: Frame) -> frozenset[str]:
    if same_labels(one, other):
        return frozenset()
    return frozenset(fields.subject(each.field) for each in compare_labels(one, other))


def without(run: Frame, subjects: Container[str]) -> Frame:
    return run | {"documents": [fields.without(each, subjects) for each in run["documents"]]}


def reference_of(batch: Frame) -> Frame:
    """The reference run in full. Where none was stored, the batch's one run stands for it."""
    if "reference" not in batch:
        return batch
    documents = []
    for own, kept in zip(batch["documents"], batch["reference"]["documents"]):
        numbers = {n: own["numbers"].get(n) if v is None else v for n, v in kept["numbers"].items()}
        documents.append(own | kept | {"numbers": numbers})
    return batch | {"documents": documents, "calls": batch["reference"]["calls"]}


def are_identical(one: Frame, other: Frame) -> bool:
    """Whether two runs of a batch have the same bits, whatever their labels."""
    gaps = (compare_numbers(*pair, 0) for pair in zip(one["documents"], other["documents"]))
    return _digests(one) == _digests(other) and not any(map(any, gaps))


def with_only_digests(run: Frame) -> Frame:
    def reduced(arrays: Frame) -> Frame:
        return {n: a if a is None or a.size <= _SMALL else digest(a) for n, a in arrays.items()}

    documents = [
        each | {part: reduced(each[part]) for part in ("numbers", "steps") if part in each}
        for each in run["documents"]
    ]
    inner = {"reference": with_only_digests(run["reference"])} if "reference" in run else {}
    return run | {"documents": documents} | inner


def _digests(run: Frame) -> list[tuple[str, str]]:
    return sorted((call["path"], call["digest"]) for call in run["calls"])
