"""Runs a reader in a child process, for compiled code that a damaged file can crash."""

import contextlib
import faulthandler
import io
import os
import pickle
import resource
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable
from typing import BinaryIO

from .contents import Contents


def in_a_child(read: Callable[[], Contents]) -> Contents:
    receiving, sending = os.pipe()
    with open(receiving, "rb") as pipe, open(sending, "wb") as childs_end:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # Of threads. It only reads.
                child = os.fork()
        except OSError:  # A very large process may not fork, but can start a new Python.
            command = [sys.executable, "-m", __name__]
            done = subprocess.run(command, input=pickle.dumps(read), stdout=subprocess.PIPE)
            return _received(io.BytesIO(done.stdout))
        if not child:
            try:
                _answer(read, childs_end)
            finally:
                os._exit(0)
        childs_end.close()
        try:
            return _received(pipe)
        finally:
            # Where SIGCHLD is ignored, the system has already cleared away a child that has ended.
            with contextlib.suppress(ChildProcessError, ProcessLookupError):
                if not os.waitpid(child, os.WNOHANG)[0]:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _received(pipe: BinaryIO) -> Contents:
    try:
        answer = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise ValueError("its reader crashed on it") from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer(read: Callable[[], Contents], pipe: BinaryIO) -> None:
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answer: Contents | Exception
    try:
        answer = read()
    except Exception as error:
        answer = error
    pickle.dump(answer, pipe, 5)
    pipe.flush()


if __name__ == "__main__":
    _answer(pickle.load(sys.stdin.buffer), sys.stdout.buffer)
