"""Gets every wheel for each Python: downloaded where there is one, and built where not."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from . import pythons, relabelling, resolving
from .building import Build
from .common import DEPLOY, PROJECT, say
from .recipes import LEFT_OUT
from .resolving import Package

# Users' own packages go first, since they are the likeliest to fail. Then go the longest builds.
_TURN = {"spacy": 1, "numpy": 2} | dict.fromkeys(("thinc", "blis", "srsly", "preshed", PROJECT), 3)


class Wheel(NamedTuple):
    path: Path
    source: Package  # What it was downloaded as, or built from.
    python: str
    was_built: bool


def collect(
    versions: list[str], requirements: list[Path], with_transformers: bool, scratch: Path
) -> list[Wheel]:
    requirements = requirements + [DEPLOY / "transformers.txt"] * with_transformers
    left_out = LEFT_OUT if with_transformers else []

    def finished(file: Path, package: Package, version: str, was_built: bool) -> Wheel:
        if with_transformers:
            file = relabelling.without_pytorch(file, package, version)
        return Wheel(file, package, version, was_built)

    resolving.use_pips_index()
    project = resolving.sdist_of(DEPLOY.parent, scratch / "project")
    wheels, builds = [], {}
    # Everything is resolved and fetched first, so that a refusal comes before the long part.
    for version in versions:
        say(f"Resolving for Python {version}")
        python = pythons.find(version)
        stack = resolving.resolve(version, python, project, requirements, left_out)
        with ThreadPoolExecutor(8) as pool:
            files = list(pool.map(resolving.fetch, stack))
        for package, file in zip(stack, files):
            if package.is_wheel:
                wheels.append(finished(file, package, version, False))
            elif ready := _ready_made(package, version):
                say(f"  Taking {ready} as it is. It is not audited.")
                wheels.append(finished(ready, package, version, False))
            else:
                builds[Build(package, version, python, stack, scratch)] = version

    say(f"{len(wheels)} wheels are ready, and {len(builds)} come from source")
    order = sorted(builds, key=lambda each: _TURN.get(each.package.name, 0))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        jobs = {pool.submit(each.wheel): each for each in order}
        try:
            for count, job in enumerate(as_completed(jobs), 1):
                wheels.append(finished(job.result(), jobs[job].package, builds[jobs[job]], True))
                say(f"[{count}/{len(jobs)}] {wheels[-1].path.name}")
        except BaseException as error:
            say(str(error).partition("\n")[0])
            say("Stopping. Builds that are under way will finish, and are kept for the next run.")
            pool.shutdown(cancel_futures=True)
            raise
    return sorted(wheels, key=lambda wheel: (wheel.source.name, wheel.python))


def _ready_made(package: Package, version: str) -> Path | None:
    """ENDIAN_SAFE_S390X_WHEELS may name a folder of wheels from another build."""
    folder = os.environ.get("ENDIAN_SAFE_S390X_WHEELS")
    name, python = package.name.replace("-", "_"), version.replace(".", "")
    pattern = f"{name}-{package.version}-cp{python}-*s390x.whl"
    return next(Path(folder).glob(pattern), None) if folder and package.name != PROJECT else None
