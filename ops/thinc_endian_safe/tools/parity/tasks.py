"""What runs in a worker. Thinc and spaCy are imported only there."""

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ... import __version__, settings
from .. import workers
from ..reports import Worker
from . import judge, recordfile, redaction, runs
from .coverage import Counts
from .job import Answer, Description, Job, Result, digest_of

if TYPE_CHECKING:
    from .observe import Observer


class _Loaded(NamedTuple):
    observer: "Observer"
    description: Description
    worker: Worker
    setting: dict[str, str]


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
        _loaded.pop(job, None)


def describe(job: Job, loaded: _Loaded) -> Description:
    return loaded.description


def record_batch(
    job: Job, loaded: _Loaded, texts: list[str], places: list[str], sampled: bool, digests: bool
) -> Recorded:
    observer, largest = loaded.observer, 0.0

    def run() -> recordfile.Frame:
        try:
            found = observer.run(texts, places, sampled)
        except (Exception, SystemExit) as error:  # A component can fail in any way.
            ends = places[0], places[-1]
            place = " to ".join(dict.fromkeys(map(redaction.place, ends) if job.redact else ends))
            raise ValueError(f"the pipeline failed on {place}: {_cause(job, error)}") from None
        for call, gap in observer.taps.departures:
            raise ValueError(
                f"the fused path at {call['path']} {gap.detail} from its own layers. Report "
                f"this fault, and meanwhile set {settings.SKIP}=fused_layers."
            )
        return found

    batch = run()
    if observer.has_two_runs:
        counts = observer.watcher.counts
        with observer.as_reference():
            batch, largest = runs.joined(batch, run())
        observer.watcher.counts = counts
    if digests and not sampled:
        runs.keep_only_digests(batch)
    others = batch.get("reference", {}).get("documents", ())
    relabelled = sum("tokens" in document for document in others)
    return Recorded(recordfile.packed(batch), "reference" not in batch, largest, relabelled)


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
    from .observe import Observer

    try:
        observer = Observer(job)
    except SystemExit as error:
        raise ValueError(f"cannot load the pipeline {job.pipeline}: it raised {error!r}") from None
    description, host = observer.describe(), observer.host()
    setting = {
        "the pipeline's files": digest_of(description.files),
        "the pipeline's parameters": digest_of(description.parameters),
        "the release of thinc-endian-safe": __version__,
        f"the backend ({settings.MODE})": f"{host['backend']} {description.runs}",
        f"the hooks ({settings.SKIP})": " ".join(description.blocks),
    }
    return _Loaded(observer, description, {"name": workers.name(), "host": host}, setting)


def _cause(job: Job, error: BaseException) -> str:
    return f"{type(error).__name__}: {'its message is redacted' if job.redact else error}"


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Components print, log and warn with pieces of the text."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        with (
            open(os.devnull, "w", errors="ignore") as nowhere,
            contextlib.redirect_stdout(nowhere),
            contextlib.redirect_stderr(nowhere),
        ):
            yield
    finally:
        logging.disable(before)
