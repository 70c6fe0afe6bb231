"""Lets `finally` blocks run before SIGTERM or SIGHUP ends the process."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def unwinding_on_termination() -> Iterator[Callable[[], None]]:
    """The signal raises inside this block, and then kills as usual once the block is left.

    It yields a function that makes the signal wait instead, for steps that must not be cut short.
    A program's own handler is left alone, and only the main thread can set one.
    """
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGHUP) if is_main else ()
    received, may_raise, is_over, process = 0, True, False, os.getpid()

    def handle(number: int, frame: Any) -> None:
        nonlocal received
        received = number
        if is_over or os.getpid() != process:  # A forked child has nothing of its own to clean up.
            die()
        if may_raise:
            defer()
            raise SystemExit(128 + number)

    def defer() -> None:
        nonlocal may_raise
        may_raise = False

    def die() -> None:
        signal.signal(received, signal.SIG_DFL)
        signal.raise_signal(received)

    def replace(old: Any, new: Any) -> None:
        for number in numbers:
            if signal.getsignal(number) is old:
                signal.signal(number, new)

    try:
        replace(signal.SIG_DFL, handle)
        yield defer
    finally:
        is_over = True  # Before any call, in which an interrupt could leave the handler in place.
        if received:
            die()
        replace(handle, signal.SIG_DFL)
