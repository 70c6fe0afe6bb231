"""Decides the fate of each package for one Python. Nothing is compiled."""

import enum
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement

from . import choosing, indexes, mainframe, recipes, relabelling, sources
from .common import PROJECT, BuildError
from .earlier import OldFile
from .locked import LOCK_AGAIN
from .options import Options
from .resolving import Release, Stack
from .sources import Package


class Fate(enum.Enum):
    WHEEL = "a wheel"
    BUILT = "built here"
    KEPT = "kept"
    LEFT = "left for the mainframe"
    REFUSED = "refused"


@dataclass(frozen=True)
class Step:
    release: Release
    fate: Fate
    package: Package | None = None  # The file to take, or the source to build.
    remark: str = ""
    old: OldFile | None = None  # Where the file is taken from the old wheelhouse.
    # For one that is left for the mainframe:
    needs: mainframe.Needs = field(default_factory=mainframe.Needs)
    build_tools: list[Package] = field(default_factory=list)
    # For one that is refused:
    can_be_left: bool = False


@dataclass(frozen=True)
class Plan:
    python: str
    stack: Stack
    steps: list[Step]
    not_asked_for: set[str]


def make(options: Options, python: str, scratch: Path) -> Plan:
    choice = choosing.choose(options, python, scratch)
    planner = _Planner(options, python, choice)
    with ThreadPoolExecutor(8) as pool:
        steps = list(pool.map(planner.step, choice.stack.values()))
    return Plan(python, choice.stack, steps, choice.not_asked_for)


class _Planner:
    def __init__(self, options: Options, python: str, choice: choosing.Choice) -> None:
        self._options, self._python, self._choice = options, python, choice
        self._old = options.old.files(python) if options.old else {}
        self._ours = {name for name in choice.stack if PROJECT in choice.stack.users_of({name})}

    def step(self, release: Release) -> Step:
        try:
            if release.fault:
                raise BuildError(release.fault)
            if self._options.without and (package := release.wheel or release.source):
                needed = sources.needs(sources.fetch(package), self._python)
                if missed := needed.keys() & self._options.without:
                    raise BuildError(f"it cannot do without {min(missed)}.")
            if release.name in self._options.on_mainframe:
                return self._left(release)
            return self._kept(release) or self._taken(release) or self._built(release)
        except BuildError as error:
            return Step(release, Fate.REFUSED, remark=str(error))

    def _same_old_file(self, release: Release, package: Package | None) -> OldFile | None:
        old = self._old.get(release.name)
        if old and package and (package.is_local or release.is_direct or release.is_locked):
            return old if package.sha256 in old.hashes else None
        return old if old and old.version == release.version else None

    def _kept(self, release: Release) -> Step | None:
        package = release.wheel or release.source
        old = self._same_old_file(release, package)
        if not old or not package or self._changed_beneath(release.name):
            return None
        return Step(release, Fate.KEPT, package, old=old)

    def _changed_beneath(self, name: str) -> list[str]:
        """The packages whose old C structures are compiled into the wheel that we built of it."""
        old = self._old.get(name)
        if not old or not old.was_built:
            return []
        if name == PROJECT or old.path.name.endswith("-any.whl"):
            return []
        return [
            other
            for other, release in self._choice.stack.items()
            if name in release.needed_by
            and other in self._old
            and recipes.breaks_dependents(other, self._old[other].version, release.version)
        ]

    def _taken(self, release: Release) -> Step | None:
        wheel, remark = release.wheel, ""
        if newer := self._choice.passed_over.get(release.name):
            remark = f"the newest version that has one, in place of {newer}"
        if not wheel and (wheel := _ready_made(release, self._python)):
            remark = "from ENDIAN_SAFE_S390X_WHEELS, and not audited"
        if not wheel:
            return None
        if self._options.with_transformers:
            relabelling.must_change(sources.fetch(wheel), wheel, self._python)
        return Step(release, Fate.WHEEL, wheel, remark)

    def _built(self, release: Release) -> Step:
        source = self._source(release)
        if recipe := recipes.row_for(recipes.RECIPES, release.name, release.version):
            if missing := recipe.missing_programs():
                raise BuildError(f"its build needs {' and '.join(missing)}: install that here.")
        elif (needs := mainframe.needs_of(source, self._build_requirements(source))).why:
            remark = f"it {needs.why}. {needs.other_way}".strip()
            if version := self._choice.out_of_reach.get(release.name):
                remark += f" Version {version} has a wheel, but other versions rule it out."
            if is_ours := release.name in self._ours:
                remark += f" {PROJECT} needs it as a wheel, so loosen the pins that choose it."
            if release.is_locked and _has_unlocked_wheel(release, self._python):
                remark += f" Its index has a wheel, but the lock has no hash for it. {LOCK_AGAIN}"
            return Step(release, Fate.REFUSED, remark=remark, can_be_left=not is_ours)
        changed = self._changed_beneath(release.name)
        remark = f"because {' and '.join(changed)} changed" if changed else ""
        if not changed and release.is_direct and release.name in self._old:
            remark = "because its source is not known to be the same"
        return Step(release, Fate.BUILT, source, remark)

    def _left(self, release: Release) -> Step:
        if release.name in self._ours:
            raise BuildError(f"{PROJECT} needs it, so it cannot be left for the mainframe.")
        source = self._source(release)
        requirements = self._build_requirements(source)
        preferred = self._options.old.tool_versions if self._options.old else {}
        tools = mainframe.build_tools(requirements, self._python, self._choice.stack, preferred)
        old = self._same_old_file(release, source)
        return Step(
            release,
            Fate.LEFT,
            source,
            old=old if old and not old.is_wheel else None,
            needs=mainframe.needs_of(source, requirements),
            build_tools=tools,
        )

    def _source(self, release: Release) -> Package:
        if release.source:
            return release.source
        if release.is_in_repository:
            raise BuildError("it is in a repository. Clone it, and name the folder instead.")
        if release.wheel:
            raise BuildError("it has no source. Let it come as a wheel.")
        raise BuildError(mainframe.why_no_file(release.name, self._python))

    def _build_requirements(self, source: Package) -> list[Requirement]:
        path = sources.fetch(source)
        if path.is_dir():
            return sources.build_requirements(path, self._python)
        with sources.unpacked(path) as top:
            return sources.build_requirements(top, self._python)


def _has_unlocked_wheel(release: Release, python: str) -> bool:
    files = [] if release.is_direct else indexes.files_of(release.name, release.version, python)
    return any(address.endswith(".whl") for address, _ in files)


def _ready_made(release: Release, python: str) -> Package | None:
    """ENDIAN_SAFE_S390X_WHEELS may name a folder of wheels from another build."""
    folder = os.environ.get("ENDIAN_SAFE_S390X_WHEELS")
    if not folder or release.name == PROJECT:
        return None
    name, tag = release.name.replace("-", "_"), python.replace(".", "")
    path = next(Path(folder).glob(f"{name}-{release.version}-cp{tag}-*s390x.whl"), None)
    return sources.local(release.name, release.version, path) if path else None
