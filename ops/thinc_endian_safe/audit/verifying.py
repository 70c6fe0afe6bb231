"""`endian-safe verify`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import Progress, notes
from .comparing import pipelines
from .comparing.compare import Level
from .comparing.judge import Rules
from .comparing.tally import VERDICTS, Tally
from .job import Job, digest_of
from .record import fields, recordfile
from .report import caveats, redaction
from .report.keys import Run, VerifyReport
from .workers import tasks
from .workers.spread import Spread
from .workers.team import Team, assembled


class Demands(NamedTuple):
    tolerance: float  # 0 asks for identical bits.
    same_files: bool
    ignored: tuple[str, ...]
    machine: str | None


def verify(
    job: Job, spread: Spread, path: Path, demands: Demands, progress: Progress
) -> VerifyReport:
    """Run the record's texts again and compare."""
    if not (0 <= demands.tolerance < math.inf):
        raise ValueError(f"the tolerance must be a number of at least 0, not {demands.tolerance}")
    if demands.machine == "":
        raise ValueError("--expect-machine needs the name that `uname -m` prints, such as s390x")
    with path.open("rb") as file:
        reader, tally = recordfile.Reader(file, path), Tally()
        job = job.for_record(reader.header)
        unstable = frozenset(each["field"] for each in reader.trailer.get("unstable_fields", ()))
        rules = Rules(demands.tolerance, demands.ignored, unstable, job.redact)

        def batches() -> Iterator[tuple[bytes, str, Rules]]:
            for stored in reader:
                yield stored, str(path), rules
                progress(reader.progress)

        with assembled(job, spread) as team:
            for findings in team.map(tasks.verify_batch, batches()):
                tally.add(findings)
                if tally.failure:
                    break
    if not tally.documents and not tally.failure:
        raise ValueError(f"the record {path} holds no documents")

    backend = _recorded_run(reader)["host"]["backend"]
    has_reference = reader.header.get("runs") == 2 or backend == "endian_safe"
    report = _facts(job, demands, path, reader, team, tally, has_reference)
    # The sentences come last, so that they can say only what redaction has left.
    report = redaction.redacted(report, team.description.labels) if job.redact else report
    report["not_compared"] = notes.not_compared(report, job, team, tally, has_reference)
    report["notes"] = notes.beside_the_verdict(report, team, reader.trailer, has_reference)
    report["caveats"] = list(caveats.of(report))
    return report


def _facts(
    job: Job,
    demands: Demands,
    path: Path,
    reader: recordfile.Reader,
    team: Team,
    tally: Tally,
    has_reference: bool,
) -> VerifyReport:
    here, header, trailer = team.description, reader.header, reader.trailer
    files, parameters = (
        pipelines.changed_files(header, here),
        pipelines.changed_parameters(header, here),
    )
    machines = {worker["host"]["machine"].lower() for worker in team.workers}
    is_elsewhere = demands.machine is not None and machines != {demands.machine.lower()}
    is_refused = is_elsewhere or (demands.same_files and bool(files or parameters))
    level = Level.DIFFERENT if is_refused else tally.level
    verified = _this_run(job, team)
    if has_reference and verified["host"]["backend"] != "endian_safe" and not parameters:
        # The runs know better than the few known answers.
        rounds_otherwise = tally.against_production or tally.rounding_differs
        verified["host"]["reference_arithmetic"] = not rounds_otherwise
    against_reference = has_reference and not tally.against_production
    between_the_runs = trailer.get("largest_difference", 0.0) * against_reference
    place, cause = tally.failure or ("", "")
    place = redaction.place(place) if job.redact else place
    ignored = fields.subjects_called(demands.ignored)
    return {
        "ok": level < Level.DIFFERENT,
        "verdict": VERDICTS[level],
        "labels": {"same": not (tally.relabelled or cause), "near_ties": tally.near_ties},
        "bits": {
            "verdict": VERDICTS[Level.DIFFERENT if cause else tally.bits],
            "compared_with": "reference" if against_reference else "production",
        },
        "tolerance": demands.tolerance,
        "same_files": demands.same_files,
        "expected_machine": demands.machine,
        "on_another_machine": is_elsewhere,
        "redacted": job.redact,
        "documents": tally.documents,
        "different_documents": tally.different,
        "relabelled_documents": tally.relabelled,
        "largest_difference": tally.largest,
        "difference_from_production": max(between_the_runs, tally.from_production),
        "failure": f"the pipeline failed at {place}: {cause}" if cause else None,
        "first_divergence": tally.first_divergence(parameters, here),
        "differences": tally.shown,
        "layers": tally.layer_rows(),
        "changed_files": files,
        "changed_parameters": [f"{layer}.{name}" for layer, name in parameters],
        "ignored": {name: tally.ignored[name] for name in demands.ignored},
        "unstable_fields": [
            each for each in trailer.get("unstable_fields", ()) if each["field"] not in ignored
        ],
        "unscored_components": sorted(
            name for name in {*here.parsers, *tally.scored} if not tally.scored.get(name)
        ),
        "uncompared_types": sorted(team.opaque_types),
        "record": {"path": str(path), "sha256": reader.sha256, "format": job.format},
        "recorded": _recorded_run(reader),
        "verified": verified,
        "coverage": team.coverage(),
        "caveats": [],
        "not_compared": [],
        "notes": [],
    }


def _recorded_run(reader: recordfile.Reader) -> Run:
    """Earlier formats say less."""
    header, trailer = reader.header, reader.trailer
    return {
        "pipeline": header["pipeline"],
        "name": header.get("name"),
        "version": header.get("pipeline_version"),
        "digest": digest_of(header["files"]),
        "code_digest": pipelines.digest_of_code(header.get("code")),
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
        "code_digest": pipelines.digest_of_code(team.description.code),
        "date": team.date,
        "host": team.workers[0]["host"],
        "workers": team.workers,
    }
