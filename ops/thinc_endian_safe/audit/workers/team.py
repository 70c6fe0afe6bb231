"""The workers of one job, and what their answers add up to."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import Any

from ..job import Answer, Job, Result
from ..record.coverage import Counts
from ..report.keys import Coverage, Worker
from . import tasks
from .pool import Pool
from .spread import Spread, started


class Team:
    def __init__(self, job: Job, pool: Pool) -> None:
        self._job, self._pool = job, pool
        self.date = f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
        self.is_in_order = job.is_in_order
        self.counts = Counts()
        self.opaque_types: set[str] = set()
        self._workers: dict[str, Worker] = {}
        answers = pool.on_each(partial(tasks.perform, job, tasks.describe))
        self._first = answers[0]
        self.description, *_ = map(self._accept, answers)

    @property
    def workers(self) -> list[Worker]:
        return [self._workers[name] for name in sorted(self._workers)]

    def coverage(self) -> Coverage:
        return self.description.repertoire.coverage(self.counts)

    def map(
        self, task: Callable[..., Result], arguments: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        calls = (partial(tasks.perform, self._job, task, *each) for each in arguments)
        return map(self._accept, self._pool.in_order(calls))

    def ask(self, task: Callable[..., Result], *arguments: Any) -> Result:
        """For work that is not part of the run, and so not of its coverage."""
        call = partial(tasks.perform, self._job, task, *arguments)
        return next(self._pool.in_order([call])).result

    def _accept(self, answer: Answer[Result]) -> Result:
        # Every answer is checked, since a worker can join a cluster at any time.
        for what, value in answer.setting.items():
            if value != self._first.setting.get(what):
                names = f"{self._first.worker['name']} and {answer.worker['name']}"
                raise ValueError(f"the workers {names} differ in {what}. Make them alike.")
        self._workers[answer.worker["name"]] = answer.worker
        self.counts.add(answer.counts)
        self.opaque_types |= answer.opaque_types
        return answer.result


@contextlib.contextmanager
def assembled(job: Job, spread: Spread) -> Iterator[Team]:
    job = dataclasses.replace(job, is_in_order=spread == Spread())
    if spread.scheduler:  # Its workers have other working directories.
        folder = Path(job.pipeline)
        pipeline = str(folder.absolute()) if folder.exists() else job.pipeline
        code = tuple(path.absolute() for path in job.code)
        job = dataclasses.replace(job, pipeline=pipeline, code=code)
    with started(spread, partial(tasks.release, job)) as pool:
        yield Team(job, pool)
