"""What each command prints with `--json`. Programs read these keys, so none may go or change."""

from typing import Literal, TypedDict

Verdict = Literal["bit-identical", "within tolerance", "different"]


class Report(TypedDict):
    ok: bool


class Host(TypedDict):
    machine: str
    system: str
    byte_order: str
    versions: dict[str, str | None]
    setting: str
    backend: str
    kernel: str | None


class HookRow(TypedDict):
    name: str
    group: str
    state: str
    detail: str


class CaseRow(TypedDict):
    name: str
    ok: bool
    problem: str | None


class CheckReport(Report, Host):
    tested_backend: str
    hooks: list[HookRow]
    upstream_changes: list[str]
    checks: list[CaseRow]
    notes: list[str]


class ObservingHost(Host):
    reference_arithmetic: bool


class RecordReport(Report):
    record: str
    documents: int
    tokens: int
    sampled: int
    host: ObservingHost
    notes: list[str]


class Difference(TypedDict):
    field: str
    token: int | None
    word: str | None
    detail: str


class DocumentRow(TypedDict):
    document: int
    place: str
    text: str
    count: int
    differences: list[Difference]


class LayerRow(TypedDict):
    layer: str
    path: str
    dtype: str
    verdict: Verdict
    max_difference: float | None
    detail: str
    place: str | None


class Run(TypedDict):
    pipeline: str
    host: ObservingHost


class RecordFile(TypedDict):
    path: str
    sha256: str


class VerifyReport(Report):
    verdict: Verdict
    tolerance: float
    documents: int
    different_documents: int
    relabelled_documents: int
    largest_difference: float
    failure: str | None
    first_divergence: LayerRow | None
    differences: list[DocumentRow]
    layers: list[LayerRow]
    changed_files: dict[str, str]
    changed_parameters: list[str]
    record: RecordFile
    recorded: Run
    verified: Run
    notes: list[str]


class ArrayRow(TypedDict):
    name: str
    shape: list[int]
    dtype: str
    sha256: str


class FileRow(TypedDict):
    path: str
    kind: str
    order: str
    warnings: list[str]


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
