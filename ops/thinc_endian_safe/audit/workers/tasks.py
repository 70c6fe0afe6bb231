"""What runs in a worker. Thinc and spaCy are imported only there."""

import contextlib
import functools
import threading
from collections.abc import Callable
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
from .silence import silenced

if TYPE_CHECKING:
    from ..observing.observe import Observer
    from ..observing.tracing import Trace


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
    disagreement: runs.Disagreement
    texts: list[str]


# A Dask worker has threads, and an observer serves one batch at a time.
_lock = threading.Lock()
_loaded: dict[Job, _Loaded] = {}


def perform(job: Job, task: Callable[..., Result], *arguments: Any) -> Answer[Result]:
    with _lock, silenced() if job.redact else contextlib.nullcontext():
        if job not in _loaded:
            _loaded[job] = _load(job)
        loaded = _loaded[job]
        loaded.observer.watcher.counts = Counts()
        result = task(job, loaded, *arguments)
        counts, opaque_types = loaded.observer.watcher.counts, loaded.observer.runner.opaque_types
        return Answer(result, loaded.worker, loaded.setting, counts, set(opaque_types))


def release(job: Job) -> None:
    with _lock:
        if loaded := _loaded.pop(job, None):
            loaded.closing.close()


def describe(job: Job, loaded: _Loaded) -> Description:
    return loaded.description


def record_batch(
    job: Job, loaded: _Loaded, texts: list[str], places: list[str], sampled: bool, digests: bool
) -> Recorded:
    batch, disagreement = _run(job, loaded, texts, places, sampled), runs.Disagreement()
    if loaded.twin:
        call = functools.partial(perform, job.for_twin(), _reference_run, texts, places, sampled)
        batch, disagreement = runs.joined(batch, next(loaded.twin.in_order([call])).result)
    elif loaded.observer.has_two_runs:
        second = _reference_run(job, loaded, texts, places, sampled)
        batch, disagreement = runs.joined(batch, second)
    stored = recordfile.packed(runs.with_only_digests(batch) if digests and not sampled else batch)
    _prove_verifiable(job, stored, batch)
    return Recorded(stored, disagreement, texts)


def _prove_verifiable(job: Job, stored: bytes, run: recordfile.Frame) -> None:
    """A fault must show now, while the recording host is still at hand."""
    try:
        read = recordfile.unpacked_batch(stored, "that was being written")
        findings = judge.batch(read, run, [], judge.Rules(), is_backend=False)
        problem = "they read back changed" * bool(findings.bits or findings.rows)
    except ValueError as error:
        problem = redaction.cause(error, job.redact)
    if problem:
        place = _place(job, [each["place"] for each in run["documents"]])
        raise ValueError(f"cannot record the answers for {place} so that they verify: {problem}")


def trace_twice(job: Job, loaded: _Loaded, batches: list[list[str]]) -> list["Trace"]:
    from ..observing import tracing

    nlp, getters = loaded.observer.nlp, loaded.description.extensions
    try:
        return [tracing.trace(nlp, batches, getters) for _ in range(2)]
    except (Exception, SystemExit) as error:  # A component can fail in any way.
        cause = redaction.cause(error, job.redact)
        raise ValueError(f"the pipeline failed on texts that it had answered: {cause}") from None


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
        found = loaded.observer.runner.run(texts, places, sampled)
    except (Exception, SystemExit) as error:  # A component can fail in any way.
        place = _place(job, places)
        raise ValueError(
            f"the pipeline failed on {place}: {redaction.cause(error, job.redact)}"
        ) from None
    for call, gap in loaded.observer.taps.departures:
        raise ValueError(
            f"the fused path at {call['path']} {gap.detail} from its own layers. Report "
            f"this fault, and meanwhile set {settings.SKIP}=fused_layers."
        )
    return found


def verify_batch(
    job: Job, loaded: _Loaded, stored: bytes, path: str, rules: judge.Rules
) -> judge.Findings:
    is_backend = loaded.worker["host"]["backend"] == "endian_safe"
    batch = recordfile.unpacked_batch(stored, path)
    return loaded.observer.runner.verify(batch, rules, is_backend)


def _load(job: Job) -> _Loaded:
    from ..observing.observe import Observer

    try:
        observer = Observer(job)
    except SystemExit as error:
        raise ValueError(f"cannot load the pipeline {job.pipeline}: it raised {error!r}") from None
    description, host = observer.describe(), observer.host()
    setting = {
        "the pipeline's files": digest_of(description.files),
        "the pipeline's code": digest_of(description.code),
        "the pipeline's parameters": digest_of(description.parameters),
        "the release of thinc-endian-safe": __version__,
        "the source of thinc-endian-safe": str(host["source_digest"]),
        f"the backend ({settings.MODE})": f"{host['backend']} {description.runs}",
        f"the hooks ({settings.SKIP})": " ".join(description.blocks),
    }
    closing, twin = contextlib.ExitStack(), None
    if job.is_in_order and observer.has_two_runs and description.has_custom_code:
        twin = closing.enter_context(in_processes(1))
    worker: Worker = {"name": worker_name(), "host": host}
    return _Loaded(observer, description, worker, setting, twin, closing)


def _place(job: Job, places: list[str]) -> str:
    ends = places[0], places[-1]
    return " to ".join(dict.fromkeys(map(redaction.place, ends) if job.redact else ends))
