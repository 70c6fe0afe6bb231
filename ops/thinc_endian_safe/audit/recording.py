"""`endian-safe record`."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ..disk.atomic import is_replaceable, replacing
from . import Progress
from .comparing.runs import Disagreement
from .model import Frame
from .model.differences import RunError
from .model.job import Job
from .model.keys import RecordReport
from .record import batching, recordfile
from .report import building, details
from .report.redaction import Redactor, hiding_quotes
from .running.repeating import Rerun
from .texts import Text
from .workers.sharing import Workers, started


def record(
    job: Job, texts: Iterable[Text], source: Path, output: Path, progress: Progress
) -> RecordReport:
    if not is_replaceable(output, recordfile.MAGIC):
        raise FileExistsError(f"{output} exists and is not a record, so it is left alone")

    def documents() -> Iterator[Frame]:
        with hiding_quotes(job.redact, source):
            for text, place, done in texts:
                yield {"text": text, "place": place}
                progress(done)

    try:
        with (
            started(replace(job, wants_reference=True)) as workers,
            replacing(output, recordfile.check_whole) as draft,
            draft.open("wb") as file,
        ):
            writer = recordfile.Writer(file, building.header_of(job, workers.description))
            batches = batching.batches(documents(), job.sample)
            sampled, disagreement, rerun = _write(batches, workers, writer)
            if not workers.counts.documents:
                raise ValueError(f"{source} holds no texts, and an empty record proves nothing")
            writer.finish(trailer := _trailer(job, workers, disagreement, rerun))
    except RunError as error:
        raise ValueError(details.failure(error.args[0], Redactor(job.redact, set()))) from None
    done = building.Outcome(job, workers.description, trailer["workers"], workers.counts)
    return building.of_recording(done, str(output), sampled, trailer)


def _write(
    batches: Iterator[Frame], workers: Workers, writer: recordfile.Writer
) -> tuple[int, Disagreement, Rerun]:
    asked, kept = itertools.tee(batches)
    sampled, disagreement, rerun = 0, Disagreement(), Rerun()
    for (stored, parted), batch in zip(workers.map("record", zip(asked)), kept):
        writer.write(stored)
        sampled += batch["sampled"]
        disagreement.add(parted)
        rerun.add([each["text"] for each in batch["documents"]], parted)
    return sampled, disagreement, rerun


def _trailer(job: Job, workers: Workers, disagreement: Disagreement, rerun: Rerun) -> Frame:
    pipeline, unstable = workers.description, []
    has_repeated = job.is_in_order and pipeline.runs == 2 and not rerun.suspects
    if pipeline.has_custom_code and not has_repeated:
        (unstable,) = workers.map("unstable_fields", [(rerun,)])
    rounding, listed = disagreement.from_rounding({e["field"] for e in unstable}), workers.listed()
    for worker in listed if pipeline.runs == 2 else ():
        worker["host"]["reference_arithmetic"] = not rounding["two_runs"]
    return {"workers": listed, "unstable_fields": unstable, **rounding}
