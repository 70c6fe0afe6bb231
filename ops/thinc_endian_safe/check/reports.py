"""What `check --json` and `status()` give. Programs read these keys, so none may go or change."""

from typing import Any, TypedDict


class Report(TypedDict):
    ok: bool


class Host(TypedDict):
    machine: str
    system: str
    byte_order: str
    versions: dict[str, str | None]
    source_digest: str | None  # None where only byte code is installed.
    backend: str
    kernel: str | None
    cpu: str
    distribution: str
    c_library: str
    emulated: bool | None  # None where it cannot be told.


class HookRow(TypedDict):
    name: str
    group: str
    state: str
    detail: str


class CaseRow(TypedDict):
    name: str
    ok: bool
    problem: str | None


class ProcessStatus(Report):
    problems: list[str]
    host: dict[str, Any]
    versions: dict[str, str | None]
    source_digest: str | None
    backend: str
    kernel: str | None
    settings: dict[str, Any]
    hooks: list[HookRow]


class CheckReport(Report, Host):
    settings: dict[str, Any]
    tested_backend: str
    hooks: list[HookRow]
    upstream_changes: list[str]
    checks: list[CaseRow]
    notes: list[str]


class CheckedWorker(CheckReport):
    name: str


class ClusterCheckReport(Report):
    workers: list[CheckedWorker]
