"""Hands calls to an executor of `concurrent.futures`, and gives their results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")

# Enough that no worker waits for a slow neighbour, and few enough that memory stays flat.
_CALLS_AHEAD = 4

# Where a call runs in a cluster's worker, that worker's.
worker_address: ContextVar[str] = ContextVar("address", default="")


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
        finally:
            for future in pending:
                future.cancel()

    def _result(self, future: futures.Future[Result]) -> Result:
        return future.result()


class ThisThread(futures.Executor):
    def submit(self, call: Callable[..., Result], /, *_: Any, **__: Any) -> futures.Future[Result]:
        future: futures.Future[Result] = futures.Future()
        future.set_result(call())
        return future
