"""`endian-safe verify`."""

import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path

from . import Progress, notes
from .comparing.compare import Level
from .comparing.tally import VERDICTS, Tally
from .job import Description, Job, digest_of
from .record import recordfile
from .record.recordfile import Frame
from .report import redaction
from .report.keys import Run, VerifyReport
from .workers import tasks
from .workers.spread import Spread
from .workers.team import Team, assembled


def verify(
    job: Job, spread: Spread, path: Path, tolerance: float, same_files: bool, progress: Progress
) -> VerifyReport:
    """Run the record's texts again and compare. A tolerance of 0 asks for identical bits."""
    if not (0 <= tolerance < math.inf):
        raise ValueError(f"the tolerance must be a number of at least 0, not {tolerance}")
    with path.open("rb") as file:
        reader, tally = recordfile.Reader(file, path), Tally()
        header = reader.header
        job = dataclasses.replace(
            job,
            format=header["version"],
            blocks=tuple(header.get("blocks", ())),
            extensions=tuple(header.get("extensions", ())),
        )

        def batches() -> Iterator[tuple[bytes, str, float]]:
            for stored in reader:
                yield stored, str(path), tolerance
                progress(reader.progress)

        with assembled(job, spread) as team:
            for findings in team.map(tasks.verify_batch, batches()):
                tally.add(findings)
                if tally.failure:
                    break
    if not tally.documents and not tally.failure:
        raise ValueError(f"the record {path} holds no documents")

    here = team.description
    changed_files = _changed_files(header["files"], here.files)
    changed_parameters = _changed_parameters(header["parameters"], here)
    level = Level.DIFFERENT if same_files and changed_files else tally.level
    recorded, verified = _recorded_run(reader), _this_run(job, team)
    has_reference = header.get("runs") == 2 or recorded["host"]["backend"] == "endian_safe"
    if has_reference and verified["host"]["backend"] != "endian_safe" and not changed_parameters:
        # The runs know better than the few known answers.
        verified["host"]["reference_arithmetic"] = not (tally.against_production or tally.bits)
    against_reference = has_reference and not tally.against_production
    place, cause = tally.failure or ("", "")
    place = redaction.place(place) if job.redact else place
    report: VerifyReport = {
        "ok": level < Level.DIFFERENT,
        "verdict": VERDICTS[level],
        "labels": {"same": not (tally.relabelled or cause), "near_ties": tally.near_ties},
        "bits": {
            "verdict": VERDICTS[Level.DIFFERENT if cause else tally.bits],
            "compared_with": "reference" if against_reference else "production",
        },
        "tolerance": tolerance,
        "same_files": same_files,
        "redacted": False,
        "documents": tally.documents,
        "different_documents": tally.different,
        "relabelled_documents": tally.relabelled,
        "largest_difference": tally.largest,
        "failure": f"the pipeline failed at {place}: {cause}" if cause else None,
        "first_divergence": tally.first_divergence(changed_parameters, here),
        "differences": tally.shown,
        "layers": tally.layer_rows(),
        "changed_files": changed_files,
        "changed_parameters": [f"{layer}.{name}" for layer, name in changed_parameters],
        "record": {"path": str(path), "sha256": reader.sha256, "format": job.format},
        "recorded": recorded,
        "verified": verified,
        "coverage": team.coverage(),
        "not_compared": notes.not_compared(job, team, tally, has_reference),
        "notes": [
            *(notes.on_rounding(verified, has_reference) if tally.level else ()),
            *(notes.on_two_runs(reader.trailer) if against_reference else ()),
            *notes.on_user_data(team.opaque_types),
        ],
    }
    return redaction.redacted(report) if job.redact else report


def _recorded_run(reader: recordfile.Reader) -> Run:
    """Format 1 says less."""
    header, trailer = reader.header, reader.trailer
    return {
        "pipeline": header["pipeline"],
        "name": header.get("name"),
        "version": header.get("pipeline_version"),
        "digest": digest_of(header["files"]),
        "date": header.get("date"),
        "host": trailer["workers"][0]["host"] if "workers" in trailer else header["host"],
        "workers": trailer.get("workers", []),
    }


def _this_run(job: Job, team: Team) -> Run:
    return {
        "pipeline": job.pipeline,
        "name": team.description.name,
        "version": team.description.version,
        "digest": digest_of(team.description.files),
        "date": team.date,
        "host": team.workers[0]["host"],
        "workers": team.workers,
    }


def _changed_parameters(recorded: Frame, here: Description) -> list[tuple[str, str]]:
    return [
        (path, name)
        for path, parameters in here.parameters.items()
        # A record from an earlier release says nothing of the steps inside a transformer.
        if path in recorded or path in here.thinc_layers
        for name, digest in parameters.items()
        if recorded.get(path, {}).get(name) != digest
    ]


def _changed_files(recorded: dict[str, str], here: dict[str, str]) -> dict[str, str]:
    return {
        name: "missing" if name not in here else "changed" if name in recorded else "added"
        for name in sorted(recorded | here)
        if recorded.get(name) != here.get(name)
    }
