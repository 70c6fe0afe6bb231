"""Runs one function in forked workers, as a server does that has loaded its pipeline first."""

import contextlib
import mmap
import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Any

from .. import Progress

Meet = Callable[[], None]  # Waits for the other workers.
Work = Callable[[Meet, Progress], Any]


def results_of(work: Work, count: int, progress: Progress) -> list[Any]:
    """A ValueError that `work` returns is raised. Nothing that it prints goes anywhere."""
    forking, percents = multiprocessing.get_context("fork"), mmap.mmap(-1, count)

    def serve(pipe: Connection, number: int) -> None:
        def meet() -> None:
            pipe.send(None)
            pipe.recv()

        def tell(share: float) -> None:
            percents[number] = int(100 * share)

        for each in pipes:  # So that it notices if the command is killed.
            each.close()
        for descriptor in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        pipe.send(work(meet, tell))

    def next_of_each() -> list[Any]:
        messages: list[Any] = []
        waiting: set[Any] = set(pipes)
        while waiting:
            ready: list[Any] = wait(waiting, 0.25)
            for message in (pipe.recv() for pipe in ready):
                if isinstance(message, ValueError):
                    raise message
                messages.append(message)
            waiting.difference_update(ready)
            progress(sum(percents[:]) / (100 * count))
        return messages

    pipes: list[Connection] = []
    with contextlib.ExitStack() as stack:
        for number in range(count):
            ours, theirs = forking.Pipe()
            pipes.append(stack.enter_context(ours))
            with theirs:
                (worker := forking.Process(target=serve, args=(theirs, number))).start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
        try:
            next_of_each()
            for pipe in pipes:
                pipe.send(None)
            return next_of_each()
        except (EOFError, ConnectionError):
            raise OSError("a worker died. If memory ran out, try fewer --workers.") from None
