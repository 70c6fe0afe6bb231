"""Builds the JSON of `record` and of `verify`. The terminal and the page show only that."""

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from ..comparing import pipelines
from ..comparing.tally import Tally
from ..model import Frame, fields
from ..model.differences import Level
from ..model.job import Counts, Description, Job, Rules, digest_of
from ..model.keys import Predictions, RecordReport, Run, VerifyReport, Worker
from ..record import recordfile
from . import caveats, details, notes
from .redaction import Redactor


@dataclass
class Outcome:
    """What this host's workers have done."""

    job: Job
    pipeline: Description
    workers: list[Worker]
    counts: Counts

    @property
    def shown(self) -> Redactor:
        return Redactor(self.job.redact, self.pipeline.declared)

    @property
    def types(self) -> list[str]:
        return sorted(set(map(self.shown.type, self.counts.opaque_types)))


def header_of(job: Job, pipeline: Description) -> Frame:
    """A record's first frame."""
    kept = "name", "files", "code", "parameters", "runs", "blocks", "extensions"
    return {
        "pipeline": job.pipeline,
        "pipeline_version": pipeline.version,
        "date": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
        **{key: getattr(pipeline, key) for key in kept},
    }


def of_recording(done: Outcome, path: str, sampled: int, trailer: Frame) -> RecordReport:
    host, shown = done.workers[0]["host"], done.shown
    unstable = [details.unstable_field(each, shown) for each in trailer["unstable_fields"]]
    has_reference = done.pipeline.runs == 2 or host["backend"] == "endian_safe"
    varying = notes.on_what_varies(trailer["relabelled_documents"], done.types, unstable)
    return {
        "ok": True,
        "record": path,
        "documents": done.counts.documents,
        "tokens": done.counts.tokens,
        "sampled": sampled,
        "runs": 1 + trailer["two_runs"],
        "host": host,
        "workers": done.workers,
        "coverage": details.coverage(done.pipeline, done.counts, shown),
        "unstable_fields": unstable,
        "notes": [*notes.on_recording(trailer, shown, has_reference), *varying],
    }


def against_predictions(done: Outcome, rules: Rules, tally: Tally, of: Predictions) -> VerifyReport:
    report = _of_any_verifying(done, rules, tally)
    report["predictions"] = of
    report["verdict"] = "same labels" if report["ok"] else "different"
    return _with_sentences(report, done, tally)


def against_record(
    done: Outcome, rules: Rules, tally: Tally, record: recordfile.Reader
) -> VerifyReport:
    job, report = done.job, _of_any_verifying(done, rules, tally)
    recorded = _run(record.header, record.trailer.get("workers", []))
    report["record"] = {"path": f"{record.path}", "sha256": record.sha256, "format": job.format}
    report["recorded"] = recorded
    _add_changes_to_the_pipeline(report, done, tally, record.header)
    has_reference = record.header.get("runs") == 2 or recorded["host"]["backend"] == "endian_safe"
    host = done.workers[0]["host"]
    against_reference = has_reference and not tally.against_production
    if has_reference and host["backend"] != "endian_safe" and not report["changed_parameters"]:
        # The runs know better than the few known answers.
        host["reference_arithmetic"] = not (tally.against_production or tally.rounding_differs)
    report["bits"] = {
        "verdict": details.VERDICTS[Level.DIFFERENT if tally.failure else tally.bits],
        "compared_with": "reference" if against_reference else "production",
    }
    between_the_runs = record.trailer.get("largest_difference", 0.0) if against_reference else 0.0
    largest = done.shown.size(max(between_the_runs, tally.from_production))
    report["difference_from_production"] = largest or 0.0
    report["unstable_fields"] = [
        details.unstable_field(each, done.shown)
        for each in record.trailer.get("unstable_fields", ())
        if each["field"] not in fields.subjects_called(rules.ignored)
    ]
    parsers = sorted({*done.pipeline.parsers, *tally.scored})
    report["unscored_components"] = [name for name in parsers if not tally.scored.get(name)]
    report["uncompared_getters"] = done.pipeline.other_getters
    return _with_sentences(report, done, tally, has_reference)


def _of_any_verifying(done: Outcome, rules: Rules, tally: Tally) -> VerifyReport:
    machines = {worker["host"]["machine"].lower() for worker in done.workers}
    is_elsewhere = rules.machine is not None and machines != {rules.machine.lower()}
    level, shown = Level.DIFFERENT if is_elsewhere else tally.level, done.shown
    lists = "changed_parameters unstable_fields unscored_components uncompared_getters"
    report: Any = {
        "ok": level < Level.DIFFERENT,
        "verdict": details.VERDICTS[level],
        "labels": {"same": not (tally.relabelled or tally.failure), "near_ties": tally.near_ties},
        "tolerance": rules.tolerance,
        "same_files": rules.same_files,
        "expected_machine": rules.machine,
        "on_another_machine": is_elsewhere,
        "redacted": shown.is_on,
        "documents": tally.documents,
        "different_documents": tally.different,
        "relabelled_documents": tally.relabelled,
        "largest_difference": shown.size(tally.largest) or 0.0,
        "difference_from_production": shown.size(tally.from_production) or 0.0,
        "failure": tally.failure and details.failure(tally.failure, shown),
        "differences": [details.document(each, shown) for each in sorted(tally.kept)],
        "layers": [details.layer(each, shown) for each in tally.worst_by_layer.values()],
        "ignored": {name: tally.ignored[name] for name in rules.ignored},
        "uncompared_types": done.types,
        "verified": _run(header_of(done.job, done.pipeline), done.workers),
        "coverage": details.coverage(done.pipeline, done.counts, shown),
        "changed_files": {},
        **dict.fromkeys(("bits", "first_divergence", "predictions", "record", "recorded")),
        **{key: [] for key in [*lists.split(), "uncompared_code"]},
    }
    return report


def _add_changes_to_the_pipeline(
    report: VerifyReport, done: Outcome, tally: Tally, header: Frame
) -> None:
    parameters = pipelines.changed_parameters(header, done.pipeline)
    report["changed_parameters"] = [f"{layer}.{name}" for layer, name in parameters]
    report["changed_files"] = pipelines.changed_files(header, done.pipeline)
    report["uncompared_code"] = pipelines.compiled_code(header, done.pipeline)
    if first := tally.first_divergence(parameters, done.pipeline):
        report["first_divergence"] = details.layer(first, done.shown)
    if report["same_files"] and (parameters or report["changed_files"]):
        report["ok"], report["verdict"] = False, "different"


def _with_sentences(
    report: VerifyReport, done: Outcome, tally: Tally, has_reference: bool = False
) -> VerifyReport:
    report["caveats"] = list(caveats.of(report))
    report["not_compared"] = list(notes.not_compared(report, done.pipeline, tally, has_reference))
    report["notes"] = list(notes.on_verifying(report, done.pipeline, tally, has_reference))
    return report


def _run(header: Frame, workers: list[Worker]) -> Run:
    """Earlier formats say less."""
    code = header.get("code")
    return {
        "pipeline": header["pipeline"],
        "name": header.get("name"),
        "version": header.get("pipeline_version"),
        "digest": digest_of(header["files"]),
        "code_digest": digest_of(dict.fromkeys(code.values())) if code else None,
        "date": header.get("date"),
        "host": workers[0]["host"] if workers else header["host"],
        "workers": workers,
    }
