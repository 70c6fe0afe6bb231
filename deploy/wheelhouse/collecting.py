"""Carries out the plans: fetches each file, and builds those that have no wheel."""

import os
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from . import relabelling, reporting, sources
from .building import Build
from .common import PROJECT, BuildError, say
from .planning import Fate, Plan, Step
from .recipes import RECIPES, SHARE_STRUCTURES, row_for
from .sources import Package

_LONGEST_FIRST = ("scipy", "pandas", "scikit-learn", "spacy", "numpy")


class File(NamedTuple):
    """A wheel, or the source of a package that is left for the mainframe."""

    path: Path
    source: Package  # What it was downloaded as, or built from.
    plan: Plan
    step: Step
    build_facts: Mapping[str, str] = {}  # For the bill of materials.


class _Job(NamedTuple):
    source: Package
    plan: Plan
    step: Step


def collect(plans: list[Plan], with_transformers: bool, scratch: Path) -> list[File]:
    def get(job: _Job) -> File:
        if job.step.old:
            return File(job.step.old.path, *job)
        work, python = Path(tempfile.mkdtemp(dir=scratch)), job.plan.python
        if job.step.fate is Fate.BUILT:
            path, facts = Build(job.source, python, job.plan.stack, work).wheel()
        else:
            path, facts = sources.archive(job.source, work), {}
        if with_transformers and job.step.fate is not Fate.LEFT:
            path = relabelling.without_pytorch(path, job.source, python)
        return File(path, *job, facts)

    jobs = [_Job(step.package, plan, step) for plan in plans for step in plan.steps if step.package]
    builds = sorted((job for job in jobs if job.step.fate is Fate.BUILT), key=_turn)
    with ThreadPoolExecutor(8) as pool:
        files = list(pool.map(get, (job for job in jobs if job.step.fate is not Fate.BUILT)))
    say(f"{len(files)} files are ready, and {len(builds)} wheels come from source")
    return sorted(
        files + _build(builds, get), key=lambda file: (file.source.name, file.plan.python)
    )


def _build(jobs: list[_Job], get: Callable[[_Job], File]) -> list[File]:
    """Packages that are new to us go first, so that they all fail before the long part."""
    files: list[File] = []
    for are_known in (False, True):
        failures: dict[str, str] = {}
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        try:
            futures = {pool.submit(get, job): job for job in jobs if _is_known(job) == are_known}
            for future in as_completed(futures):
                try:
                    files.append(future.result())
                    say(f"[{len(files)}/{len(jobs)}] {files[-1].path.name}")
                except BuildError as error:
                    say(f"  {futures[future].source} failed. The other builds go on, and are kept.")
                    failures[str(error)] = futures[future].source.name
        finally:
            pool.shutdown(cancel_futures=True)
        if failures:
            advice = [] if are_known else [reporting.remedy({*failures.values()})]
            raise BuildError("\n".join([*sorted(failures), *advice]))
    return files


def _is_known(job: _Job) -> bool:
    name, version = job.source.name, job.source.version
    return name in (PROJECT, *SHARE_STRUCTURES) or bool(row_for(RECIPES, name, version))


def _turn(job: _Job) -> int:
    return (*_LONGEST_FIRST, job.source.name).index(job.source.name)
