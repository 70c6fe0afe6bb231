"""`endian-safe inspect`."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..disk import folders
from ..weights.files import neighbours, shards
from . import parameters, roles, room
from .examine import examine_each
from .finding import has_big_ngrams
from .reports import InspectedFile, InspectReport


def inspect(target: str, with_arrays: bool, progress: Callable[[float], None]) -> InspectReport:
    root = folders.locate(target)
    files, rows = folders.files(root), []
    files |= _shards_of(root) | dict(roles.missing(files) if root.is_dir() else ())
    pipelines: dict[Path, Any] = {}
    for name, path, finding in examine_each(files):
        row: InspectedFile = {
            "path": name,
            "kind": finding.kind,
            "order": finding.order,
            "evidence": finding.evidence,
            "damaged": finding.damaged,
            "warnings": finding.warnings,
            "classifiers": finding.classifiers,
        }
        if finding.arrays is not None:
            row["arrays"] = finding.arrays
        elif with_arrays and not finding.damaged:
            with room.naming(path):
                try:
                    row["arrays"] = parameters.in_file(path, finding.kind, pipelines)
                except ValueError as error:
                    row.update({"order": "unknown", "evidence": str(error), "damaged": True})
        rows.append(row)
        progress(len(rows) / len(files))
    is_big = any(f["order"] in ("big", "mixed") or has_big_ngrams(f["classifiers"]) for f in rows)
    return {
        "ok": not (is_big or any(each["damaged"] for each in rows)),
        "path": str(root),
        "counts": dict(Counter(each["order"] for each in rows)),
        "artifacts": rows,
    }


def _shards_of(path: Path) -> dict[str, Path]:
    if not (path.is_file() and path.name.endswith((".index.json", ".weights.json"))):
        return {}
    try:
        names = shards.index_in(path).files
    except (ValueError, TypeError):  # It is some other JSON.
        return {}
    return {name: neighbours.named(path.parent, name) for name in names}
