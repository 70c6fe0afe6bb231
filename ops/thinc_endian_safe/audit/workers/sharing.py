"""Shares one job's batches among its workers, and adds up their answers."""

import contextlib
import platform
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..model.job import Answer, Counts, Description, Job
from ..model.keys import Worker
from . import cluster, processes
from .pool import Pool, ThisThread, worker_address

# A cluster's worker has threads and outlives a command. A session serves one batch at a time.
_lock = threading.Lock()
_sessions: dict[Job, Any] = {}


class Workers:
    def __init__(self, pool: Pool, ask: Callable[..., tuple[str, Answer]]) -> None:
        self._pool, self._ask, self.counts = pool, ask, Counts()
        self._hosts: dict[str, Any] = {}
        self._first, *others = pool.on_each(partial(ask, "describe"))
        self.description: Description = [*map(self._accept, [self._first, *others])][0]

    def listed(self) -> list[Worker]:
        return [{"name": name, "host": host} for name, host in sorted(self._hosts.items())]

    def map(self, method: str, arguments: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        calls = (partial(self._ask, method, *each) for each in arguments)
        return map(self._accept, self._pool.in_order(calls))

    def _accept(self, named: tuple[str, Answer]) -> Any:
        # Every answer is checked, since a worker can join a cluster at any time.
        (name, answer), (first_name, first) = named, self._first
        for what, value in answer.setting.items():
            if value != first.setting.get(what):
                names = f"{first_name} and {name}"
                raise ValueError(f"the workers {names} differ in {what}. Make them alike.")
        self._hosts[name] = answer.host
        self.counts.add(answer.counts)
        return answer.result


@contextlib.contextmanager
def started(job: Job) -> Iterator[Workers]:
    if job.scheduler:
        if job.workers > 1:
            raise ValueError("--workers starts processes here, so it cannot go with --scheduler")
        # Its workers have other working directories.
        folder, code = Path(job.pipeline), tuple(path.absolute() for path in job.code)
        pipeline = str(folder.absolute()) if folder.exists() else job.pipeline
        there = replace(job, pipeline=pipeline, code=code)
        with cluster.connected(job.scheduler, partial(_release, there)) as pool:
            yield Workers(pool, partial(_ask_on_a_cluster, there))
        return
    idle: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def ask(*message: Any) -> tuple[str, Answer]:
        try:
            return platform.node(), (session := idle.get()).call("answer", *message)
        finally:
            idle.put(session)

    with contextlib.ExitStack() as stack:
        threads = ThreadPoolExecutor(job.workers) if job.workers > 1 else ThisThread()
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(job.workers):
            idle.put(stack.enter_context(contextlib.closing(_session_for(job))))
        yield Workers(Pool(threads, job.workers), ask)


def _session_for(job: Job) -> Any:
    """A component can print in ways that only a process of its own can hide."""
    return processes.FreshSession(job) if job.redact or job.workers > 1 else processes.start(job)


def _ask_on_a_cluster(job: Job, *message: Any) -> tuple[str, Answer]:
    with _lock:
        session = _sessions[job] = _sessions.get(job) or _session_for(job)
        return f"{platform.node()} at {worker_address.get()}", session.call("answer", *message)


def _release(job: Job) -> None:
    with _lock:
        if session := _sessions.pop(job, None):
            session.close()
