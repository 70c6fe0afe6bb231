"""What an audit prints with `--json`. Programs read these keys, so none may go or change."""

from typing import Any, Literal, TypedDict

from ...check.reports import Host, Report

Verdict = Literal["bit-identical", "within tolerance", "same labels", "different"]


class ObservingHost(Host):
    reference_arithmetic: bool
    # A host that recorded in format 1 or 2 lacks these.
    hooks: dict[str, str]
    settings: dict[str, Any]
    packages: dict[str, str]


class Worker(TypedDict):
    name: str
    host: ObservingHost


class UnusedRules(TypedDict):
    component: str
    rules: int
    unused: int
    names: list[str]


class Coverage(TypedDict):
    documents: int
    tokens: int
    entities: dict[str, int]
    categories: dict[str, int]
    spans: dict[str, int]
    unused_components: list[str]
    unused_rules: list[UnusedRules]


class UnstableField(TypedDict):
    component: str
    field: str
    cause: Literal["run", "hash seed", "earlier texts"]  # What it changes with.


class RecordReport(Report):
    record: str
    documents: int
    tokens: int
    sampled: int
    runs: int
    host: ObservingHost
    workers: list[Worker]
    coverage: Coverage
    unstable_fields: list[UnstableField]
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
    relabelled: bool
    near_tie: bool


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
    name: str | None
    version: str | None
    digest: str
    code_digest: str | None
    date: str | None
    host: ObservingHost
    workers: list[Worker]


class RecordFile(TypedDict):
    path: str
    sha256: str
    format: int


class Predictions(TypedDict):
    path: str
    files: int
    compared: list[str]
    lacking: list[str]  # What a DocBin can hold, and one of these files does not.


class LabelsFinding(TypedDict):
    same: bool
    near_ties: int


class BitsFinding(TypedDict):
    verdict: Verdict
    compared_with: Literal["reference", "production"]


class VerifyReport(Report):
    verdict: Verdict
    labels: LabelsFinding
    bits: BitsFinding | None  # Predictions have none, nor `record` and `recorded`.
    tolerance: float
    same_files: bool
    expected_machine: str | None
    on_another_machine: bool
    redacted: bool
    documents: int
    different_documents: int
    relabelled_documents: int
    largest_difference: float
    difference_from_production: float
    failure: str | None
    first_divergence: LayerRow | None
    differences: list[DocumentRow]
    layers: list[LayerRow]
    changed_files: dict[str, str]
    changed_parameters: list[str]
    ignored: dict[str, int]  # By name, how many documents had it.
    unstable_fields: list[UnstableField]
    unscored_components: list[str]
    uncompared_types: list[str]
    uncompared_getters: list[str]
    uncompared_code: list[str]
    predictions: Predictions | None
    record: RecordFile | None
    recorded: Run | None
    verified: Run
    coverage: Coverage
    caveats: list[str]
    not_compared: list[str]
    notes: list[str]


class BenchRun(TypedDict):
    workers: int
    words_per_second: float
    texts_per_second: float
    requests_per_second: float
    p50_ms: float
    p95_ms: float
    p99_ms: float
    cpu_seconds_per_1000_texts: float
    bytes_per_worker: int


class Sizing(TypedDict):
    rate: float
    workers: int
    cpus: int
    bytes: int
    utilisation: float
    measured_workers: int


class BenchReport(Report):
    pipeline: str
    host: Host
    cpus: int
    backend_ran: bool
    warming_texts: int
    measured_texts: int
    repeated_texts: int
    words_per_text: float
    startup_seconds: float
    loaded_bytes: int
    batched_words_per_second: float
    overhead_ms: float
    runs: list[BenchRun]
    sizing: Sizing | None
