"""`endian-safe bench`."""

import contextlib
import gc
import math
import mmap
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle, islice
from multiprocessing.connection import wait
from pathlib import Path
from time import perf_counter, process_time, sleep
from typing import Any, NamedTuple

import numpy

from .. import forks
from ..check import host
from ..patching.attempts import with_value
from . import Progress
from .model.job import Job
from .model.keys import BenchReport, BenchRun, Sizing
from .running import loading, timing
from .texts import Text, columns

UTILISATION = 0.7  # Nearer to all of the time, requests queue and latency soars.
# Without --limit. Long texts would take hours, and a batch of them all the memory.
_ENOUGH_TEXTS, _ENOUGH_CHARACTERS = 1200, 1_000_000
_LEAST_MEASURED = 100  # Fewer would have no 99th percentile.
_DIED = "a worker died. If memory ran out, try fewer --workers."
_Tell = Callable[[int], None]  # It is told how many texts are done.


class _Measured(NamedTuple):
    """In one worker."""

    costs: list[timing.Cost]
    cpu_seconds: float
    added_bytes: int


class Load(NamedTuple):
    """What is asked of the service."""

    rate: float | None  # Requests a second.
    overhead_ms: float  # What the web server spends on each.


def bench(
    job: Job, texts: Iterable[Text], limit: int | None, load: Load, progress: Progress
) -> BenchReport:
    if load.rate is not None and not 0 < load.rate < 1e9:
        raise ValueError("--rate must be above zero, and below a thousand million")
    if not 0 <= load.overhead_ms < 1e6:
        raise ValueError("--overhead must be from zero to a million milliseconds")
    start = perf_counter()
    nlp, _ = loading.load(job.pipeline, job.code)
    startup_seconds, loaded_bytes = perf_counter() - start, _memory("Rss")
    distinct, least = with_value(columns.are_hidden, True, _distinct, texts, limit, nlp.max_length)
    warming = distinct[: math.ceil(len(distinct) / 4)]
    unseen = distinct[len(warming) :] or distinct
    measured = list(islice(cycle(unseen), max(len(unseen), least)))

    plans = list(dict.fromkeys([(1, True), (1, False), (job.workers, False)]))
    runs, met = [], warming + measured
    for number, (workers, in_batches) in enumerate(plans):
        work = partial(_work, nlp, met, len(warming), in_batches)
        tell = partial(lambda run, done: progress((run + done / len(met)) / len(plans)), number)
        runs.append(_summed_up(_in_workers(work, workers, len(warming), tell), load))
    batched, *runs = runs
    facts, cpus = host.describe(), len(os.sched_getaffinity(0))
    # Workers that had no CPU of their own would overstate what a text costs.
    basis = [run for run in runs if run["workers"] <= cpus][-1]
    return {
        "ok": True,
        "pipeline": job.pipeline,
        "host": facts,
        "cpus": cpus,
        "backend_ran": facts["backend"] == "endian_safe",
        "warming_texts": len(warming),
        "measured_texts": len(measured),
        "repeated_texts": len(met) - len(distinct),
        "words_per_text": batched["words_per_second"] / batched["texts_per_second"],
        "startup_seconds": startup_seconds,
        "loaded_bytes": loaded_bytes,
        "batched_words_per_second": batched["words_per_second"],
        "overhead_ms": load.overhead_ms,
        "runs": runs,
        "sizing": None if facts["emulated"] else sizing(load, basis, loaded_bytes),
    }


def sizing(load: Load, run: BenchRun, loaded_bytes: int) -> Sizing | None:
    if not load.rate:
        return None
    workers = math.ceil(load.rate * run["workers"] / run["requests_per_second"] / UTILISATION)
    cpu_ms = run["cpu_seconds_per_1000_texts"] + load.overhead_ms
    return {
        "rate": load.rate,
        "workers": workers,
        "cpus": math.ceil(load.rate * cpu_ms / 1000 / UTILISATION),
        "bytes": loaded_bytes + workers * run["bytes_per_worker"],
        "utilisation": UTILISATION,
        "measured_workers": run["workers"],
    }


def _distinct(texts: Iterable[Text], limit: int | None, max_length: int) -> tuple[list[Text], int]:
    """The first ones, and how many must be measured even if that repeats some."""
    found: dict[str, Text] = {}
    characters = 0
    for each in texts:
        if len(each.text) > max_length:
            raise ValueError(f"{each.place} is longer than the pipeline's max_length, {max_length}")
        if found.setdefault(each.text, each) is each:
            characters += len(each.text)
        are_long = not limit and characters > _ENOUGH_CHARACTERS and len(found) > 1
        if are_long or len(found) == (limit or _ENOUGH_TEXTS):
            return list(found.values()), 0
    if not characters:
        raise ValueError("there are no texts to measure")
    return list(found.values()), 0 if limit else _LEAST_MEASURED


def _in_workers(
    work: Callable[..., _Measured], count: int, warming: int, tell_mean: _Tell
) -> list[_Measured]:
    """They are forked, as a server's are once it has loaded its pipeline."""
    done, command, measured = memoryview(mmap.mmap(-1, 4 * count)).cast("i"), os.getpid(), []

    def tell(worker: int, texts: int) -> None:
        done[worker] = texts
        while texts == warming > min(done) and os.getppid() == command:
            sleep(0.01)  # None is measured until all are warm.
        if os.getppid() != command:  # It has been killed.
            os._exit(1)

    with contextlib.ExitStack() as stack:
        jobs = (partial(work, partial(tell, worker)) for worker in range(count))
        pipes: Any = {stack.enter_context(forks.forked(job)) for job in jobs}
        while pipes:
            ready: Any = wait(pipes, 0.25)
            measured += [forks.answer_from(pipe, _DIED) for pipe in ready]
            pipes.difference_update(ready)
            tell_mean(sum(done) // count)
    return measured


def _work(nlp: Any, texts: list[Text], warming: int, batched: bool, tell: _Tell) -> _Measured:
    """Each worker starts from a process that has seen no text, so all can take the same ones."""
    costs: list[timing.Cost] = []
    try:
        for part in texts[:warming], texts[warming:]:
            start = process_time()
            for cost in timing.costs(nlp, [each.text for each in part], batched):
                costs.append(cost)
                tell(len(costs))
    except (Exception, SystemExit) as error:
        place = texts[min(len(costs), len(texts) - 1)].place
        raise ValueError(
            f"the pipeline raised {type(error).__name__} {'at or after' if batched else 'at'} "
            f"{place}. Its message may quote the text, so run `endian-safe record` to see it."
        ) from None
    cpu_seconds = process_time() - start
    gc.collect()  # Sooner or later a server does, and that copies pages which it had shared.
    return _Measured(costs[warming:], cpu_seconds, _memory("Private_Dirty"))


def _summed_up(workers: list[_Measured], load: Load) -> BenchRun:
    words, seconds = numpy.array([each.costs for each in workers]).transpose(2, 0, 1)
    p50, p95, p99 = (1000 * numpy.percentile(seconds, [50, 95, 99])).tolist()
    return {
        "workers": len(workers),
        "words_per_second": float(len(workers) * words.mean() / seconds.mean()),
        "texts_per_second": float(len(workers) / seconds.mean()),
        "requests_per_second": float(len(workers) / (seconds.mean() + load.overhead_ms / 1000)),
        "p50_ms": p50,
        "p95_ms": p95,
        "p99_ms": p99,
        "cpu_seconds_per_1000_texts": 1000 * sum(w.cpu_seconds for w in workers) / seconds.size,
        "bytes_per_worker": max(each.added_bytes for each in workers),
    }


def _memory(field: str) -> int:
    text = Path("/proc/self/smaps_rollup").read_text()
    return 1024 * int(re.findall(rf"^{field}: +(\d+)", text, re.MULTILINE)[0])
