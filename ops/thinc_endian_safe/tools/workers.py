"""Spreads calls over this process, several, or a Dask cluster, through `concurrent.futures`."""

import atexit
import contextlib
import gc
import multiprocessing
import os
import platform
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")

# Enough that no worker waits for a slow neighbour, and few enough that memory stays flat.
_CALLS_AHEAD = 4

# Where a call runs in a cluster's worker, that worker's.
address: ContextVar[str] = ContextVar("address", default="")


class Spread(NamedTuple):
    workers: int = 1
    scheduler: str | None = None


class Pool:
    def __init__(self, executor: futures.Executor, size: int) -> None:
        self._executor, self.size = executor, size

    def on_each(self, call: Callable[[], Result]) -> list[Result]:
        """Processes on one host are alike, so it does not matter which of them answer."""
        return list(self.in_order([call] * self.size))

    def in_order(self, calls: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        pending: deque[futures.Future[Result]] = deque()
        try:
            for call in calls:
                pending.append(self._executor.submit(call))
                while pending and (pending[0].done() or len(pending) >= _CALLS_AHEAD * self.size):
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        except futures.BrokenExecutor:
            raise OSError(
                "a worker process died, so the run is not complete. The system may have ended it "
                "for lack of memory: try fewer --workers."
            ) from None
        finally:
            for future in pending:
                future.cancel()

    def _result(self, future: futures.Future[Result]) -> Result:
        return future.result()


@contextlib.contextmanager
def started(spread: Spread, clean_up: Callable[[], None] = lambda: None) -> Iterator[Pool]:
    """`clean_up` runs at the end in each worker that lives on."""
    if spread.scheduler:
        from . import cluster

        if spread.workers > 1:
            raise ValueError("--workers starts processes here, so it cannot go with --scheduler")
        with cluster.connected(spread.scheduler, clean_up) as pool:
            yield pool
    elif spread.workers > 1:
        with in_processes(spread.workers) as pool:
            yield pool
    else:
        try:
            yield Pool(_ThisProcess(), 1)
        finally:
            clean_up()


@contextlib.contextmanager
def in_processes(count: int) -> Iterator[Pool]:
    # A fork would copy the locks of whatever threads are running.
    context = multiprocessing.get_context("spawn")
    with futures.ProcessPoolExecutor(count, context, _set_up_process) as executor:
        try:
            yield Pool(executor, count)
        except BaseException:
            for process in multiprocessing.active_children():
                process.kill()
            raise


def name() -> str:
    """What a report calls the worker in which this runs."""
    return " at ".join(filter(None, [platform.node(), address.get()]))


class _ThisProcess(futures.Executor):
    def submit(self, call: Callable[..., Result], /, *_: Any, **__: Any) -> futures.Future[Result]:
        future: futures.Future[Result] = futures.Future()
        future.set_result(call())
        return future


def _set_up_process() -> None:
    os.dup2(2, 1)  # What a component prints must not end up in the JSON.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command answers Ctrl-C for all.
    atexit.register(gc.freeze)  # The command would wait while the pipeline is taken apart.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
