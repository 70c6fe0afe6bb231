"""Reads the locks of uv and of other tools, and hashed requirements, into one form."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli
from packaging.markers import Marker
from packaging.pylock import Pylock, PylockValidationError
from packaging.utils import canonicalize_name

from . import sources
from .common import TOOLS, BuildError, holds, run
from .sources import Package


@dataclass(frozen=True)
class Entry:
    name: str
    version: str  # Empty for a folder.
    marker: Marker | None = None
    hashes: frozenset[str] = frozenset()  # Each as "sha256:...".
    files: tuple[Package, ...] = ()  # Those whose addresses the lock gives.
    is_direct: bool = False  # It has no other address, and no index is asked.
    revision: str | None = None  # For one that is in a repository.


@dataclass(frozen=True)
class Lock:
    path: Path
    entries: list[Entry]
    project: Path | None  # The folder whose pyproject.toml it was made from.
    requires_python: str = ""
    environments: tuple[Marker, ...] = ()
    groups: frozenset[str] = frozenset()  # What its markers may take as chosen.
    # What the project's groups ask for, where the lock has it and does not mark it.
    for_development: frozenset[str] = frozenset()

    def entries_for(self, python: str) -> dict[str, Entry]:
        def fits(marker: Marker | None) -> bool:
            return holds(marker, python, extras=frozenset(), dependency_groups=self.groups)

        if self.environments and not any(map(fits, self.environments)):
            raise BuildError(
                f"{self.path} was not made for Python {python} on s390x. "
                "Lock again, with that among its environments."
            )
        found: dict[str, Entry] = {}
        for each in (each for each in self.entries if fits(each.marker)):
            if found.setdefault(each.name, each).version != each.version:
                raise BuildError(f"{self.path} has two versions of {each.name}")
        return found


def workspace_of(project: Path) -> Path:
    """The folder in which uv keeps the project's lock."""
    if not (project / "pyproject.toml").exists():
        return project
    failure = f"uv cannot read the project in {project}"
    return Path(run([TOOLS / "uv", "workspace", "dir"], failure, cwd=project).rstrip("\n"))


def from_uv(project: Path) -> Lock:
    workspace = workspace_of(project)
    path = workspace / "uv.lock"
    options = "--frozen", "--no-default-groups", "--format=pylock.toml", f"--project={project}"
    exported = run([TOOLS / "uv", "export", *options], f"uv cannot read {path}", cwd=workspace)
    return _from_table(tomli.loads(exported), path, project, frozenset())


def from_pylock(path: Path) -> Lock:
    table = sources.read_toml(path)
    try:
        Pylock.from_dict(table)
    except PylockValidationError as error:
        raise BuildError(f"{path} is not a lock that we can read: {error}") from None
    return _from_table(table, path, path.parent, development_names(path.parent))


def development_names(project: Path) -> frozenset[str]:
    """What uv's default groups ask for, since `uv export` adds those unless it is told not to."""
    table = sources.read_toml(project / "pyproject.toml")
    uvs, groups = table.get("tool", {}).get("uv", {}), table.get("dependency-groups", {})
    chosen = uvs.get("default-groups", ["dev"])
    names, lines = list(groups if chosen == "all" else chosen), [*uvs.get("dev-dependencies", [])]
    for name in names:
        for each in groups.get(name, []):
            if isinstance(each, str):
                lines.append(each)
            elif each["include-group"] not in names:
                names.append(each["include-group"])
    return frozenset(canonicalize_name(re.findall(r"[\w.-]+", line)[0]) for line in lines)


def _from_table(
    table: dict[str, Any], path: Path, project: Path, for_development: frozenset[str]
) -> Lock:
    return Lock(
        path,
        [entry_of(each, path.parent) for each in table.get("packages", [])],
        project if (project / "pyproject.toml").exists() else None,
        requires_python=table.get("requires-python", ""),
        environments=tuple(map(Marker, table.get("environments", []))),
        groups=frozenset(table.get("default-groups", [])) - {"dev"},
        for_development=for_development,
    )


def entry_of(table: dict[str, Any], folder: Path) -> Entry:
    """From a package's table in a pylock.toml, whose paths start at `folder`."""
    name, version = table["name"], table.get("version", "")
    direct = [table[kind] for kind in ("archive", "directory") if kind in table]
    files = [*table.get("wheels", []), *filter(None, [table.get("sdist")]), *direct]

    def package(file: dict[str, Any]) -> Package:
        address = (folder / file["path"]).resolve().as_uri() if "path" in file else file["url"]
        return Package(name, version, address, file.get("hashes", {}).get("sha256"))

    hashes = (pair for each in files for pair in each.get("hashes", {}).items())
    return Entry(
        name,
        version,
        Marker(table["marker"]) if "marker" in table else None,
        frozenset(f"{kind}:{digest.lower()}" for kind, digest in hashes),
        tuple(map(package, files)),
        is_direct=bool(direct),
        revision=table.get("vcs", {}).get("commit-id"),
    )
