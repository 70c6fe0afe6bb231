"""Lets `finally` blocks run before SIGTERM ends the process, which by default they do not."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def unwinding_on_sigterm() -> Iterator[Callable[[], None]]:
    """SIGTERM raises inside this block, and then kills as usual once the block is left.

    It yields a function that makes the signal wait instead, for steps that must not be cut short.
    A program's own handler is left alone, and only the main thread can set one.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield lambda: None
        return
    received, may_raise, is_over, process = False, True, False, os.getpid()

    def handle(number: int, frame: Any) -> None:
        nonlocal received
        received = True
        if is_over or os.getpid() != process:  # A forked child has nothing of its own to clean up.
            die()
        if may_raise:
            defer()
            raise SystemExit(128 + number)

    def defer() -> None:
        nonlocal may_raise
        may_raise = False

    def die() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    try:
        signal.signal(signal.SIGTERM, handle)
        yield defer
    finally:
        is_over = True  # Before any call, in which an interrupt could leave the handler in place.
        if received:
            die()
        elif signal.getsignal(signal.SIGTERM) is handle:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
