"""How a batch of a record holds its runs: production's whole, and the reference's departures."""

from ..record.recordfile import Frame
from .compare import ROUNDING, Level, compare_arrays, digest, same_labels, same_numbers

# An array of up to this many values is hardly larger than its digest.
_SMALL = 16


def joined(production: Frame, reference: Frame) -> tuple[Frame, float]:
    """The batch to store, and the largest difference between the two runs' numbers."""
    pairs = list(zip(production["documents"], reference["documents"]))
    rounds_alike = _digests(production) == _digests(reference)
    if rounds_alike and all(same_labels(*pair) and same_numbers(*pair) for pair in pairs):
        return production, 0.0
    documents, largest = [], 0.0
    for own, other in pairs:
        gaps = {
            name: compare_arrays(own["numbers"].get(name), array, ROUNDING)
            for name, array in other["numbers"].items()
        }
        largest = max([largest, *(gap.size or 0 for gap in gaps.values())])
        kept: Frame = {
            "numbers": {
                n: array if gaps[n].level else None for n, array in other["numbers"].items()
            }
        }
        if not same_labels(own, other):
            # The weights and the text are the same, so rounding is what tipped the balance.
            near_tie = not rounds_alike and gaps["tensor"].level < Level.DIFFERENT
            kept |= {"tokens": other["tokens"], "labels": other["labels"], "near_tie": near_tie}
        documents.append(kept)
    return production | {
        "reference": {"documents": documents, "calls": reference["calls"]}
    }, largest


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
    pairs = zip(one["documents"], other["documents"])
    return _digests(one) == _digests(other) and all(same_numbers(*pair) for pair in pairs)


def keep_only_digests(batch: Frame) -> None:
    for document in (*batch["documents"], *batch.get("reference", {}).get("documents", ())):
        numbers = document["numbers"]
        for name, array in numbers.items():
            if array is not None and array.size > _SMALL:
                numbers[name] = digest(array)


def _digests(run: Frame) -> list[tuple[str, str]]:
    return sorted((call["path"], call["digest"]) for call in run["calls"])
