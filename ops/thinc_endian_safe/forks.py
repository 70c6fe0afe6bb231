"""Children that can neither crash the program nor print, and locks that a fork cannot break."""

import contextlib
import faulthandler
import io
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import IO, Any


def lock_that_forks_wait_for() -> threading.RLock:
    lock = threading.RLock()
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )
    return lock


@contextlib.contextmanager
def forked(work: Callable[[], Any]) -> Iterator[IO[bytes]]:
    """Gives the pipe of the child's answer. The child ends with the block, at the latest."""
    receiving, sending = os.pipe()
    with open(receiving, "rb") as pipe, open(sending, "wb") as childs_end:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Of threads. It needs none.
            child = os.fork()
        if not child:
            try:
                pipe.close()  # Or it would wait for good, if its parent were killed.
                _send_answer(work, childs_end)
            finally:
                os._exit(0)
        try:
            childs_end.close()
            yield pipe
        finally:
            # Where SIGCHLD is ignored, the system has already cleared away a child that has ended.
            with contextlib.suppress(ChildProcessError, ProcessLookupError):
                if not os.waitpid(child, os.WNOHANG)[0]:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def answer_from(pipe: IO[bytes], if_it_died: str) -> Any:
    """What the child's function returned. What it raised is raised here."""
    try:
        answer = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise ValueError(if_it_died) from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def in_a_child(work: Callable[[], Any], if_it_died: str) -> Any:
    with contextlib.ExitStack() as stack:
        try:
            pipe = stack.enter_context(forked(work))
        except OSError:  # A very large process may not fork, but can start a new Python.
            command = [sys.executable, "-m", __name__]
            done = subprocess.run(command, input=pickle.dumps(work), stdout=subprocess.PIPE)
            pipe = io.BytesIO(done.stdout)
        return answer_from(pipe, if_it_died)


def _send_answer(work: Callable[[], Any], pipe: IO[bytes]) -> None:
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for descriptor in {1, 2} - {pipe.fileno()}:  # A daemon has closed them, for us to reuse.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    try:
        answer = work()
    except Exception as error:
        answer = error
    pickle.dump(answer, pipe, 5)
    pipe.flush()


if __name__ == "__main__":
    _send_answer(pickle.load(sys.stdin.buffer), os.fdopen(os.dup(1), "wb"))
