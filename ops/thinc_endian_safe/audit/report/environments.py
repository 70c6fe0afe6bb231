"""The two hosts' settings, hooks and packages, side by side."""

from collections import defaultdict
from typing import Any, NamedTuple

from ..model.keys import VerifyReport

NOT_RECORDED, NOT_INSTALLED = "not recorded", "not installed"


class Row(NamedTuple):
    kind: str
    name: str
    recorded: str
    verified: str


def differing(report: VerifyReport) -> list[Row]:
    return [row for row in _rows(report) if row.recorded not in (row.verified, NOT_RECORDED)]


def alike(report: VerifyReport) -> list[Row]:
    return [row for row in _rows(report) if row.recorded in (row.verified, NOT_RECORDED)]


def in_two_versions(report: VerifyReport) -> list[Row]:
    return [row for row in differing(report) if row.kind == "Package" and NOT_INSTALLED not in row]


def _rows(report: VerifyReport) -> list[Row]:
    packages = _pairs(report, "packages", NOT_INSTALLED)
    # One that both hosts have, in two versions, is the likelier cause of a difference.
    in_order = sorted(packages.items(), key=lambda item: NOT_INSTALLED in item[1])
    return [
        *(Row("Setting", name, *pair) for name, pair in _pairs(report, "settings", "none").items()),
        *_grouped("Hooks", _pairs(report, "hooks", "none")),
        *(Row("Package", name, *pair) for name, pair in in_order),
    ]


def _pairs(report: VerifyReport, key: str, absent: str) -> dict[str, tuple[str, str]]:
    runs: Any = report["recorded"], report["verified"]
    there, here = (run and run["host"].get(key) for run in runs)

    def shown(values: dict[str, Any] | None, name: str) -> str:
        if values is None:
            return NOT_RECORDED
        value = values.get(name) or absent
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    return {name: (shown(there, name), shown(here, name)) for name in here | (there or {})}


def _grouped(kind: str, pairs: dict[str, tuple[str, str]]) -> list[Row]:
    names = defaultdict(list)
    for name, pair in pairs.items():
        names[pair].append(name)
    return [Row(kind, ", ".join(each), *pair) for pair, each in names.items()]
