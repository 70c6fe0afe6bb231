"""A Dask cluster as a pool of workers."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from functools import partial
from typing import Any

from ... import __version__
from ..model.differences import RunError
from .pool import Pool, Result, worker_address

# How long a cluster may have no worker, such as while one restarts.
PATIENCE_SECONDS = 60
_POLL_SECONDS = 1


class Cluster(Pool):
    """Dask gives a dead worker's calls to another, and gives up on a call that kills several."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._wait_for_a_worker()
        super().__init__(client.get_executor(pure=False), max(len(client.nthreads()), 1))

    def on_each(self, call: Callable[[], Result]) -> list[Result]:
        """Skips a worker that is lost meanwhile, since it will do none of the work."""
        from distributed.comm import CommClosedError

        answers = self.by_address(call)
        lost = answers.keys() - self._client.nthreads().keys()
        results = []
        for address, answer in answers.items():
            if not isinstance(answer, BaseException):
                results.append(answer)
            elif address not in lost and not isinstance(answer, CommClosedError):
                raise OSError(f"on the worker {address}: {cause(answer)}")
        return results or list(self.in_order([call]))

    def by_address(self, call: Callable[[], Result]) -> dict[str, Result | BaseException]:
        return dict(sorted(self._client.run(_beside_tasks, call, on_error="return").items()))

    def in_order(self, calls: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        return super().in_order(partial(_as_task, call) for call in calls)

    def _result(self, future: futures.Future[Result]) -> Result:
        while not futures.wait([future], _POLL_SECONDS).done:
            self._wait_for_a_worker()
        try:
            return future.result()
        except (ValueError, ImportError, RunError):
            raise
        except (Exception, futures.CancelledError) as error:
            raise OSError(f"the cluster did not complete the run: {cause(error)}") from None

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._client.status != "running" or not self._client.nthreads():
            if self._client.status != "running":
                raise OSError("the scheduler was lost, so the run is not complete")
            if time.monotonic() > deadline:
                raise OSError(f"the cluster has had no worker for {PATIENCE_SECONDS} seconds")
            time.sleep(_POLL_SECONDS)


@contextlib.contextmanager
def connected(address: str, clean_up: Callable[[], None] = lambda: None) -> Iterator[Cluster]:
    try:
        import distributed
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install distributed") from None
    try:
        client = distributed.Client(address, set_as_default=False)
    except Exception as error:  # A scheduler of the other byte order makes it fail in any way.
        raise OSError(
            f"cannot reach a Dask scheduler at {address}: {cause(error)}. Dask's messages are in "
            f"the host's byte order, so from here the cluster must be {sys.byteorder}-endian."
        ) from None
    with client:
        cluster = Cluster(client)
        try:
            yield cluster
        finally:
            with contextlib.suppress(Exception):  # The scheduler may be gone.
                cluster.by_address(clean_up)


async def _beside_tasks(call: Callable[[], Result], dask_worker: Any) -> Result:
    worker_address.set(dask_worker.address)
    # In a thread, so that the worker goes on answering the scheduler.
    return await asyncio.to_thread(call)


def _as_task(call: Callable[[], Result]) -> Result:
    from distributed import get_worker

    worker_address.set(get_worker().address)
    return call()


def cause(error: BaseException) -> str:
    # By its text, since Dask hands some errors on as a plain Exception.
    if "No module named 'thinc_endian_safe" in str(error):
        return f"it has another release of thinc-endian-safe, or none. Install {__version__} there"
    message = " ".join([str(error), *getattr(error, "__notes__", ())])
    return f"{type(error).__name__}: {message}".rstrip(":. ")
