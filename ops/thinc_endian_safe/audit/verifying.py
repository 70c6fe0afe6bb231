"""`endian-safe verify`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import Progress
from .comparing.tally import Tally
from .model import Frame
from .model.job import Job, Rules
from .model.keys import Predictions, VerifyReport
from .record import batching, predictions, recordfile
from .report import building
from .report.redaction import hiding_quotes
from .workers.sharing import started


def verify(job: Job, path: Path, rules: Rules, progress: Progress) -> VerifyReport:
    """Run the texts of a record, or of production's predictions, again and compare."""
    if not (0 <= rules.tolerance < math.inf):
        raise ValueError(f"the tolerance must be a number of at least 0, not {rules.tolerance}")
    if rules.machine == "":
        raise ValueError("--expect-machine needs the name that `uname -m` prints, such as s390x")
    if files := predictions.files_in(path):
        return _against_predictions(replace(job, taps_layers=False), path, files, rules, progress)
    with path.open("rb") as file:
        record = recordfile.Reader(file, path)
        unstable = frozenset(each["field"] for each in record.trailer.get("unstable_fields", ()))
        job, rules = job.for_record(record.header), rules._replace(unstable=unstable)

        def batches() -> Iterator[bytes]:
            for stored in record:
                yield stored
                progress(record.progress)

        done, tally = _compare(job, batches(), path, rules)
    return building.against_record(done, rules, tally, record)


def _against_predictions(
    job: Job, path: Path, files: dict[str, Path], rules: Rules, progress: Progress
) -> VerifyReport:
    if not rules.tolerance or rules.same_files:
        asked = "--same-files" if rules.tolerance else "--exact"
        raise ValueError(
            f"{asked} needs a record. A DocBin holds labels, but neither the numbers behind them "
            "nor the pipeline's files. Leave the option out, or run `endian-safe record`."
        )
    held: dict[str, list[str]] = {name: [] for name in files}

    def documents(done: int, name: str) -> Iterator[Frame]:
        prefix = f"{name}, " if path.is_dir() else ""
        with hiding_quotes(job.redact, path):
            for document, share in predictions.documents(prefix, files[name], held[name]):
                yield document
                progress((done + share) / len(files))

    batches = (
        batch | {"columns": held[name]}
        for done, name in enumerate(files)
        for batch in batching.batches(documents(done, name))
    )
    done, tally = _compare(job, batches, path, rules)
    kinds = {
        kind: [not set(columns).isdisjoint(each) for each in held.values()]
        for kind, columns in predictions.COLUMNS.items()
    }
    found: Predictions = {
        "path": str(path),
        "files": len(files),
        "compared": ["tokens", *(kind for kind, in_files in kinds.items() if any(in_files))],
        "lacking": [kind for kind, in_files in kinds.items() if not all(in_files)],
    }
    return building.against_predictions(done, rules, tally, found)


def _compare(
    job: Job, batches: Iterable[Any], path: Path, rules: Rules
) -> tuple[building.Outcome, Tally]:
    tally = Tally()
    with started(job) as workers:
        for findings in workers.map("verify", ((batch, str(path), rules) for batch in batches)):
            tally.add(findings)
            if tally.failure:
                break
    if not tally.documents and not tally.failure:
        raise ValueError(f"{path} holds no documents")
    return building.Outcome(job, workers.description, workers.listed(), workers.counts), tally
