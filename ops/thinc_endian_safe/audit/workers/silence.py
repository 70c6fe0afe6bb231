"""Components print, log and warn with pieces of the text, which `--redact` must not show."""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import Iterator
from typing import TextIO


@functools.cache
def _nowhere() -> TextIO:
    """It is never closed, since a component may keep the stream that it found."""
    return open(os.open(os.devnull, os.O_WRONLY), "w", errors="ignore", closefd=False)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    _flush()
    before, streams = logging.root.manager.disable, {number: os.dup(number) for number in (1, 2)}
    logging.disable()
    try:
        with contextlib.redirect_stdout(_nowhere()), contextlib.redirect_stderr(_nowhere()):
            for number in streams:  # For compiled code, child processes and streams that are kept.
                os.dup2(_nowhere().fileno(), number)
            yield
    finally:
        _flush()
        logging.disable(before)
        for number, original in streams.items():
            os.dup2(original, number)
            os.close(original)


def _flush() -> None:
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        stream.flush()
