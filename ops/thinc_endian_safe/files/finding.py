"""What is known about one file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..disk import digests
from .reports import ArrayRow, Classifier


@dataclass
class Finding:
    kind: str
    order: str  # little, big, mixed, neutral or unknown
    evidence: str
    damaged: bool = False
    # Gives the little-endian form, if the file is not in it and can be put in it.
    convert: Callable[[], Any] | None = None
    warnings: list[str] = field(default_factory=list)
    classifiers: list[Classifier] = field(default_factory=list)
    arrays: list[ArrayRow] | None = None  # For files of weights, which are always listed.
    data_files: set[Path] = field(default_factory=set)  # Those that hold its arrays.

    @property
    def is_portable(self) -> bool:
        return self.order in ("little", "neutral")


def has_big_ngrams(classifiers: list[Classifier]) -> bool:
    return any(each["order"] == "big" for each in classifiers)


def combined(orders: Any) -> str:
    found = set(orders) - {"neutral"}
    return "mixed" if len(found) > 1 else found.pop() if found else "neutral"


def array_row(name: str, array: Any) -> ArrayRow:
    dtype, digest = array.dtype.name, digests.of_array(array)
    return {"name": name, "shape": list(array.shape), "dtype": dtype, "sha256": digest}
