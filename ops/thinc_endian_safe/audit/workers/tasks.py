"""What runs in a worker. Thinc and spaCy are imported only there."""

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ... import __version__, settings
from ..comparing import judge, runs
from ..job import Answer, Description, Job, Result, digest_of
from ..record import recordfile
from ..record.coverage import Counts
from ..report import redaction
from ..report.keys import Worker
from .pool import Pool, worker_name
from .processes import in_processes

if TYPE_CHECKING:
    from ..observing.observe import Observer


class _Loaded(NamedTuple):
    observer: "Observer"
    description: Description
    worker: Worker
    setting: dict[str, str]
    # A process for the reference run, so that a custom component's state sees each text once.
    twin: Pool | None
    closing: contextlib.ExitStack


class Recorded(NamedTuple):
    frame: bytes
    is_reference: bool  # Whether production's run is the reference's.
    largest_difference: float
    relabelled_documents: int


# A Dask worker has threads, and an observer serves one batch at a time.
_lock = threading.Lock()
_loaded: dict[Job, _Loaded] = {}


def perform(job: Job, task: Callable[..., Result], *arguments: Any) -> Answer[Result]:
    with _lock, _silenced() if job.redact else contextlib.nullcontext():
        if job not in _loaded:
            _loaded[job] = _load(job)
        loaded = _loaded[job]
        loaded.observer.watcher.counts = Counts()
        result = task(job, loaded, *arguments)
        counts, opaque_types = loaded.observer.watcher.counts, set(loaded.observer.opaque_types)
        return Answer(result, loaded.worker, loaded.setting, counts, opaque_types)


def release(job: Job) -> None:
    with _lock:
        if loaded := _loaded.pop(job, None):
            loaded.closing.close()


def describe(job: Job, loaded: _Loaded) -> Description:
    return loaded.description


def record_batch(
    job: Job, loaded: _Loaded, texts: list[str], places: list[str], sampled: bool, digests: bool
) -> Recorded:
    batch, largest = _run(job, loaded, texts, places, sampled), 0.0
    if loaded.twin:
        second = functools.partial(perform, job.for_twin(), _reference_run, texts, places, sampled)
        batch, largest = runs.joined(batch, next(loaded.twin.in_order([second])).result)
    elif loaded.observer.has_two_runs:
        batch, largest = runs.joined(batch, _reference_run(job, loaded, texts, places, sampled))
    if digests and not sampled:
        runs.keep_only_digests(batch)
    others = batch.get("reference", {}).get("documents", ())
    relabelled = sum("tokens" in document for document in others)
    return Recorded(recordfile.packed(batch), "reference" not in batch, largest, relabelled)


def _reference_run(job: Job, loaded: _Loaded, *batch: Any) -> recordfile.Frame:
    counts = loaded.observer.watcher.counts  # Coverage is production's.
    with loaded.observer.as_reference():
        found = _run(job, loaded, *batch)
    loaded.observer.watcher.counts = counts
    return found


def _run(
    job: Job, loaded: _Loaded, texts: list[str], places: list[str], sampled: bool
) -> recordfile.Frame:
    try:
        found = loaded.observer.run(texts, places, sampled)
    except (Exception, SystemExit) as error:  # A component can fail in any way.
        ends = places[0], places[-1]
        place = " to ".join(dict.fromkeys(map(redaction.place, ends) if job.redact else ends))
        raise ValueError(f"the pipeline failed on {place}: {_cause(job, error)}") from None
    for call, gap in loaded.observer.taps.departures:
        raise ValueError(
            f"the fused path at {call['path']} {gap.detail} from its own layers. Report "
            f"this fault, and meanwhile set {settings.SKIP}=fused_layers."
        )
    return found


def verify_batch(
    job: Job, loaded: _Loaded, stored: bytes, path: str, tolerance: float
) -> judge.Findings:
    observer, batch = loaded.observer, recordfile.unpacked_batch(stored, path)
    texts, places = ([each[key] for each in batch["documents"]] for key in ("text", "place"))
    failure = None
    try:
        found = observer.run(texts, places, batch["sampled"])
    except (Exception, SystemExit) as error:  # It ran on the recording host, so this is a finding.
        found = {"documents": [], "calls": observer.taps.calls}
        failure = _cause(job, error)
    is_backend = loaded.worker["host"]["backend"] == "endian_safe"
    findings = judge.batch(batch, found, observer.taps.departures, tolerance, is_backend)
    return findings._replace(failure=failure)


def _load(job: Job) -> _Loaded:
    from ..observing.observe import Observer

    try:
        observer = Observer(job)
    except SystemExit as error:
        raise ValueError(f"cannot load the pipeline {job.pipeline}: it raised {error!r}") from None
    description, host = observer.describe(), observer.host()
    setting = {
        "the pipeline's files": digest_of(description.files),
        "the pipeline's parameters": digest_of(description.parameters),
        "the release of thinc-endian-safe": __version__,
        "the source of thinc-endian-safe": str(host["source_digest"]),
        f"the backend ({settings.MODE})": f"{host['backend']} {description.runs}",
        f"the hooks ({settings.SKIP})": " ".join(description.blocks),
    }
    closing, twin = contextlib.ExitStack(), None
    if job.is_in_order and observer.has_two_runs and observer.has_custom_code:
        twin = closing.enter_context(in_processes(1))
    worker: Worker = {"name": worker_name(), "host": host}
    return _Loaded(observer, description, worker, setting, twin, closing)


def _cause(job: Job, error: BaseException) -> str:
    return f"{type(error).__name__}: {'its message is redacted' if job.redact else error}"


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Components print, log and warn with pieces of the text."""
    before, streams = logging.root.manager.disable, {number: os.dup(number) for number in (1, 2)}
    logging.disable()
    try:
        with (
            open(os.devnull, "w", errors="ignore") as nowhere,
            contextlib.redirect_stdout(nowhere),
            contextlib.redirect_stderr(nowhere),
        ):
            for number in streams:  # For compiled code and child processes.
                os.dup2(nowhere.fileno(), number)
            yield
    finally:
        logging.disable(before)
        for number, original in streams.items():
            os.dup2(original, number)
            os.close(original)
