"""`endian-safe record`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..disk.atomic import is_replaceable, replacing
from . import Progress, notes
from .comparing.runs import Disagreement
from .job import Job
from .record import recordfile
from .repeating import Probe
from .report import redaction
from .report.keys import RecordReport
from .texts import Text
from .workers import tasks
from .workers.spread import Spread
from .workers.team import assembled

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 32, 20_000


def record(
    job: Job,
    spread: Spread,
    texts: Iterable[Text],
    source: Path,
    output: Path,
    sample: int,
    digests: bool,
    progress: Progress,
) -> RecordReport:
    if not is_replaceable(output, recordfile.MAGIC):
        raise FileExistsError(f"{output} exists and is not a record, so it is left alone")
    texts = redaction.texts(texts, source) if job.redact else texts
    sampled = 0

    def arguments() -> Iterator[tuple[Any, ...]]:
        nonlocal sampled
        for batch, in_sample in _batches(texts, sample):
            sampled += in_sample
            yield [t.text for t in batch], [t.place for t in batch], in_sample, digests
            progress(batch[-1].progress)

    with (
        assembled(job, spread) as team,
        replacing(output, recordfile.check_whole) as draft,
        draft.open("wb") as file,
    ):
        pipeline = team.description
        header = {
            "pipeline": job.pipeline,
            "name": pipeline.name,
            "pipeline_version": pipeline.version,
            "date": team.date,
            "files": pipeline.files,
            "code": pipeline.code,
            "parameters": pipeline.parameters,
            "runs": pipeline.runs,
            "blocks": pipeline.blocks,
            "extensions": pipeline.extensions,
        }
        writer = recordfile.Writer(file, header)
        disagreement, probe = Disagreement(), Probe()
        for batch in team.map(tasks.record_batch, arguments()):
            writer.write(batch.frame)
            disagreement.add(batch.disagreement)
            probe.add(batch.texts, batch.disagreement)
        if not team.counts.documents:
            raise ValueError(f"{source} holds no texts, and an empty record would prove nothing")
        unstable = probe.unstable_fields(job, team, is_local=not spread.scheduler)
        rounding = disagreement.from_rounding({each["field"] for each in unstable})
        for worker in team.workers if pipeline.runs == 2 else ():
            worker["host"]["reference_arithmetic"] = not rounding["two_runs"]
        trailer = {"workers": team.workers, "unstable_fields": unstable, **rounding}
        writer.finish(trailer)
    host = team.workers[0]["host"]
    has_reference = pipeline.runs == 2 or host["backend"] == "endian_safe"
    report: RecordReport = {
        "ok": True,
        "record": str(output),
        "documents": team.counts.documents,
        "tokens": team.counts.tokens,
        "sampled": sampled,
        "runs": 1 + rounding["two_runs"],
        "host": host,
        "workers": team.workers,
        "coverage": team.coverage(),
        "unstable_fields": unstable,
        "notes": [],
    }
    report = redaction.redacted(report, pipeline.labels) if job.redact else report
    report["notes"] = [
        *notes.on_two_runs(trailer),
        *notes.on_near_ties(rounding["relabelled_documents"]),
        *[notes.on_one_run()] * (not has_reference),
        *notes.on_user_data(team.opaque_types),
        *map(notes.on_unstable_field, report["unstable_fields"]),
    ]
    return report


def _batches(texts: Iterable[Text], sample: int) -> Iterator[tuple[list[Text], bool]]:
    """The first few texts of moderate length each go alone, as the sample."""
    batch: list[Text] = []
    for text in texts:
        in_sample = sample > 0 and 0 < len(text.text) <= _BATCH_CHARACTERS
        size = sum(len(each.text) for each in (*batch, text))
        if batch and (in_sample or len(batch) == _BATCH_DOCUMENTS or size > _BATCH_CHARACTERS):
            yield batch, False
            batch = []
        if in_sample:
            sample -= 1
            yield [text], True
        else:
            batch.append(text)
    if batch:
        yield batch, False
