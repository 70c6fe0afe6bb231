"""A session in a fresh Python. A fork would copy the locks of whatever threads are running."""

import atexit
import contextlib
import gc
import os
import pickle
import select
import subprocess
import sys
import threading
from typing import Any

from ..model.job import Job

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as it; it.serve()"


class FreshSession(contextlib.AbstractContextManager["FreshSession"]):
    """It starts loading at once. With `redact`, nothing that it prints goes anywhere."""

    def __init__(self, job: Job, **variables: str) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *sys.path],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if job.redact else None,
            start_new_session=True,  # The command answers Ctrl-C for all.
        )
        self.send(job)

    def call(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def send(self, *message: Any) -> None:
        self._is_busy = True
        with contextlib.suppress(BrokenPipeError):  # `receive` reports that it has died.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def receive(self) -> Any:
        try:
            result = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise OSError(
                "a worker process died, so the run is not complete. The system may have ended it "
                "for lack of memory: try fewer --workers."
            ) from None
        self._is_busy = False
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        if self._is_busy:
            self._process.kill()
        self.send()
        self._process.wait()
        with contextlib.suppress(BrokenPipeError), self._process:  # It closes the pipes.
            pass

    def __exit__(self, *_: Any) -> None:
        self.close()


def serve() -> None:
    calls, results = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a component prints must not end up among the results.
    threading.Thread(target=_end_with_the_caller, args=[calls], daemon=True).start()
    atexit.register(gc.freeze)  # The command would wait while the pipeline is taken apart.
    (job,) = pickle.load(calls)
    session = _result_of(start, job)
    while message := pickle.load(calls):
        has_failed = isinstance(session, Exception)
        pickle.dump(session if has_failed else _result_of(session.call, *message), results)
        results.flush()
    _result_of(lambda: session.close())


def start(job: Job) -> Any:
    from ..running.session import Session  # Only a worker imports Thinc and spaCy.

    return Session(job, FreshSession)


def _result_of(function: Any, *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        return error


def _end_with_the_caller(calls: Any) -> None:
    (poll := select.poll()).register(calls, select.POLLHUP)
    poll.poll()
    os._exit(1)
