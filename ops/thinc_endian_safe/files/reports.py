"""What `inspect` and `convert` print with `--json`. No key may go or change."""

from typing import TypedDict

from ..check.reports import Report


class ArrayRow(TypedDict):
    name: str
    shape: list[int]
    dtype: str
    sha256: str


class Classifier(TypedDict):
    order: str  # Of its n-grams: little, big, neutral or unknown.
    evidence: str


class FileRow(TypedDict):
    path: str
    kind: str
    order: str
    warnings: list[str]
    classifiers: list[Classifier]


class _PerhapsArrays(TypedDict, total=False):
    arrays: list[ArrayRow]


class InspectedFile(FileRow, _PerhapsArrays):
    evidence: str
    damaged: bool


class InspectReport(Report):
    path: str
    counts: dict[str, int]
    artifacts: list[InspectedFile]


class ConvertedFile(FileRow):
    action: str
    reason: str


class ConvertReport(Report):
    source: str
    destination: str
    dry_run: bool
    written: bool
    files: list[ConvertedFile]
