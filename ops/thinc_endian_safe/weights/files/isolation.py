"""Runs a reader in a child process, for compiled code that a damaged file can crash."""

import faulthandler
import os
import pickle
import resource
import signal
import warnings
from collections.abc import Callable

from .contents import Contents


def in_a_child(read: Callable[[], Contents]) -> Contents:
    receiving, sending = os.pipe()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Of threads. The child only reads.
            child = os.fork()
    except OSError:  # A very large process may not fork, and must still read a sound file.
        os.close(receiving)
        os.close(sending)
        return read()
    if not child:
        try:
            _answer(read, sending)
        finally:
            os._exit(0)
    os.close(sending)
    try:
        with open(receiving, "rb") as pipe:
            answer = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        answer = ValueError("its reader crashed on it")
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer(read: Callable[[], Contents], descriptor: int) -> None:
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answer: Contents | Exception
    try:
        answer = read()
    except Exception as error:
        answer = error
    with open(descriptor, "wb") as pipe:
        pickle.dump(answer, pipe, 5)
