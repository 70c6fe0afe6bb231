"""Gets every wheel for each Python: downloaded where there is one, and built where not."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from . import pythons, resolving
from .building import Build
from .common import DEPLOY, PROJECT, say
from .resolving import Package

# Users' own packages go first, since they are the likeliest to fail. Then go the longest builds.
_TURN = {"spacy": 1, "numpy": 2} | dict.fromkeys(("thinc", "blis", "srsly", "preshed", PROJECT), 3)


class Wheel(NamedTuple):
    path: Path
    source: Package  # What it was downloaded as, or built from.
    python: str
    was_built: bool


def collect(versions: list[str], requirements: list[Path], scratch: Path) -> list[Wheel]:
    resolving.use_pips_index()
    project = resolving.sdist_of(DEPLOY.parent, scratch / "project")
    wheels, builds = [], {}
    # Everything is resolved and fetched first, so that a refusal comes before the long part.
    for version in versions:
        say(f"Resolving for Python {version}")
        python = pythons.find(version)
        stack = resolving.resolve(version, python, project, requirements)
        with ThreadPoolExecutor(8) as pool:
            files = list(pool.map(resolving.fetch, stack))
        for package, file in zip(stack, files):
            if package.is_wheel:
                wheels.append(Wheel(file, package, version, False))
            elif ready := _ready_made(package, version):
                say(f"  Taking {ready} as it is. It is not audited.")
                wheels.append(Wheel(ready, package, version, False))
            else:
                builds[Build(package, version, python, stack, scratch)] = version

    say(f"{len(wheels)} wheels are ready, and {len(builds)} come from source")
    order = sorted(builds, key=lambda each: _TURN.get(each.package.name, 0))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        jobs = {pool.submit(each.wheel): each for each in order}
        try:
            for count, job in enumerate(as_completed(jobs), 1):
                wheels.append(Wheel(job.result(), jobs[job].package, builds[jobs[job]], True))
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
