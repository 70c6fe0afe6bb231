"""Starts the kind of workers that a command asks for."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import Any, NamedTuple

from . import cluster
from .pool import Pool, Result
from .processes import in_processes


class Spread(NamedTuple):
    workers: int = 1
    scheduler: str | None = None


@contextlib.contextmanager
def started(spread: Spread, clean_up: Callable[[], None] = lambda: None) -> Iterator[Pool]:
    """`clean_up` runs at the end in each worker that lives on."""
    if spread.scheduler:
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


class _ThisProcess(futures.Executor):
    def submit(self, call: Callable[..., Result], /, *_: Any, **__: Any) -> futures.Future[Result]:
        future: futures.Future[Result] = futures.Future()
        future.set_result(call())
        return future
