"""Processes on this host as a pool of workers."""

import atexit
import contextlib
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent import futures

from .pool import Pool


@contextlib.contextmanager
def in_processes(count: int) -> Iterator[Pool]:
    # A fork would copy the locks of whatever threads are running.
    context = multiprocessing.get_context("spawn")
    with futures.ProcessPoolExecutor(count, context, _set_up_process) as executor:
        try:
            yield Pool(executor, count)
        except BaseException:
            for process in multiprocessing.active_children():
                process.kill()
            raise


def _set_up_process() -> None:
    os.dup2(2, 1)  # What a component prints must not end up in the JSON.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command answers Ctrl-C for all.
    atexit.register(gc.freeze)  # The command would wait while the pipeline is taken apart.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
