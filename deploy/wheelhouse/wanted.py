"""Reads what `-r` names: locks, projects and files of requirements."""

import contextlib
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from packaging.markers import InvalidMarker, Marker
from packaging.pylock import is_valid_pylock_path
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

from . import indexes, locks, pythons, sources
from .common import PROJECT, BuildError
from .indexes import Line
from .locks import Entry, Lock
from .sources import Package

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_EXPORTED_BY = {
    "poetry.lock": "poetry export --output requirements.txt",
    "pdm.lock": "pdm export --prod --output requirements.txt",
    "Pipfile.lock": "pipenv requirements --hash >requirements.txt",
}


@dataclass
class Wanted:
    files: list[Path] = field(default_factory=list)  # As the user named them.
    locks: list[Lock] = field(default_factory=list)
    # For uv to resolve:
    lines: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    unlocked_projects: list[Path] = field(default_factory=list)
    # Where the lines take this package from, if they say.
    ours: Entry | None = None

    @property
    def project(self) -> Path | None:
        """The folder of the first pyproject.toml that is, or is beside, one of the files."""
        folders = (each.parent for each in self.files)
        return next((each for each in folders if (each / "pyproject.toml").exists()), None)

    @property
    def projects_indexes(self) -> list[dict[str, Any]]:
        folders = [self.project, locks.workspace_of(self.project)] if self.project else []
        tables = (sources.read_toml(each / "pyproject.toml") for each in dict.fromkeys(folders))
        return [
            one for each in tables for one in each.get("tool", {}).get("uv", {}).get("index", [])
        ]


class _Asked(NamedTuple):
    """A line, taken apart."""

    entry: Entry  # Its name is empty where only a build could tell it.
    extras: str
    text: str  # With a path that no longer depends on the working folder.


def read(files: list[Path]) -> Wanted:
    wanted = Wanted([path.absolute() for path in files])
    for given, path in zip(files, wanted.files):
        if not path.is_file():
            raise BuildError(f"{given} is not a file of requirements")
        if path.name == "uv.lock":
            wanted.locks.append(locks.from_uv(path.parent))
        elif is_valid_pylock_path(path):
            wanted.locks.append(locks.from_pylock(path))
        elif path.name in ("pyproject.toml", *_EXPORTED_BY):
            _read_project(wanted, path)
        else:
            _read_lines(wanted, path, indexes.read_requirements(path))
    wanted.constraints += [line.text for line in indexes.configured_constraints()]
    return wanted


def _read_project(wanted: Wanted, path: Path) -> None:
    folder = path.parent
    if path.name not in _EXPORTED_BY:
        if (locks.workspace_of(folder) / "uv.lock").exists():
            return wanted.locks.append(locks.from_uv(folder))
        if (folder / "pylock.toml").exists():
            return wanted.locks.append(locks.from_pylock(folder / "pylock.toml"))
    for name, command in _EXPORTED_BY.items():
        if (folder / name).exists():
            raise BuildError(f"we cannot read {folder / name}. Name the output of: {command}")
    wanted.unlocked_projects.append(path)


def _read_lines(wanted: Wanted, path: Path, lines: list[Line]) -> None:
    """As for pip, one hash makes the whole file a lock."""
    is_lock, entries = any(line.hashes for line in lines), []
    for line in lines:
        entry, extras, text = _taken_apart(line.text, path)
        if is_lock and entry.name and (line.hashes or not line.is_constraint):
            entries.append(replace(entry, hashes=line.hashes))
        elif is_lock and entry.files and not entry.name and not entry.files[0].path.is_dir():
            raise BuildError(f"{path} has hashes, so write NAME @ ADDRESS for {line.text}")
        elif entry.name == PROJECT and (entry.is_direct or entry.revision):
            wanted.ours = entry
            wanted.lines.append(f"{PROJECT}{extras}")
        else:
            (wanted.constraints if line.is_constraint else wanted.lines).append(text)
    if is_lock:
        wanted.locks.append(
            Lock(path, entries, None, for_development=locks.development_names(path.parent))
        )


def _taken_apart(text: str, file: Path) -> _Asked:
    try:
        if not re.match(r"\w[\w.-]*\s*(\[.*?\])?\s*($|[<>=!~(;@])", text) or _is_archive(text):
            place, _, marker = (each.strip() for each in text.partition(";"))
            place, extras = re.findall(r"(.*?)(\[[\w\s,.-]*\])?$", place)[0]
            return _direct("", extras, place, Marker(marker) if marker else None, file)
        asked = Requirement(text)
    except (InvalidRequirement, InvalidMarker) as error:
        raise BuildError(f"{file} has a line that is not a requirement: {error}") from None
    name = canonicalize_name(asked.name)
    extras = f"[{','.join(sorted(asked.extras))}]" if asked.extras else ""
    if asked.url:
        return _direct(name, extras, asked.url, asked.marker, file)
    pins = (each for each in asked.specifier if "==" in each.operator and "*" not in each.version)
    return _Asked(
        Entry(name, next((each.version for each in pins), ""), asked.marker), extras, text
    )


def _is_archive(text: str) -> bool:
    return "@" not in text and re.split(r"[\s;\[]", text)[0].endswith(_ARCHIVES)


def _direct(name: str, extras: str, place: str, marker: Marker | None, file: Path) -> _Asked:
    if "://" not in place:
        place = _found(place.removeprefix("file:"), file).as_uri()
    package, version = Package(name, "", place, None), ""
    if re.match(r"\w+\+", place):
        repository, _, revision = urlsplit(place).path.partition("@")
        named = name or repository.rpartition("/")[2].removesuffix(".git")
        entry = Entry(canonicalize_name(named), "", marker, revision=revision or "HEAD")
    else:
        found_name, version = _name_and_version(package)
        package = replace(package, name=name or found_name, version=version)
        entry = Entry(package.name, version, marker, files=(package,), is_direct=True)
    text = f"{name}{extras} @ {place}" if name else f"{place}{extras}"
    return _Asked(entry, extras, f"{text} ; {marker}" if marker else text)


def _name_and_version(package: Package) -> tuple[str, str]:
    with contextlib.suppress(ValueError):
        parse = parse_wheel_filename if package.is_wheel else parse_sdist_filename
        name, version, *_ = parse(package.file_name)
        return name, str(version)
    if not package.is_local:
        return "", ""
    project = sources.read_toml(package.path / "pyproject.toml").get("project", {})
    return canonicalize_name(project.get("name", "")), ""


def _found(path: str, file: Path) -> Path:
    """A relative path starts at the file's project. Failing that, it is as pip takes it."""
    projects = (each for each in file.parents if (each / "pyproject.toml").exists())
    for folder in (file.parent, *projects, Path.cwd()):
        place = (folder / Path(path).expanduser()).resolve()
        if any(map(Path.is_file, (place, place / "pyproject.toml", place / "setup.py"))):
            return place
    raise BuildError(f"{file} names {path}, but there is no such file or project")


def python_of(wanted: Wanted, running: str) -> tuple[str, str]:
    """The project's version, or else the running one, and the reason."""
    folders = [each.parent for each in wanted.files] + [each.path.parent for each in wanted.locks]
    for path in filter(Path.is_file, (folder / ".python-version" for folder in folders)):
        if stated := re.search(r"^[^#\n]*?(\d\.\d+)", path.read_text("utf-8-sig"), re.M):
            return stated[1], f"{path} says"
    for lock in wanted.locks:
        if header := re.search(rb"by pip-compile with Python (\d\.\d+)", lock.path.read_bytes()):
            return header[1].decode(), f"{lock.path.name} was compiled with it"
    fitting = [each for each in pythons.VERSIONS if not rules_out(wanted, each)]
    if running in fitting or not fitting:
        return running, "it runs the builder"
    return fitting[0], "it is the first that the project allows"


def rules_out(wanted: Wanted, python: str) -> str:
    """A range of versions that the user's files ask for, and that is without this one."""
    table = sources.read_toml(wanted.project / "pyproject.toml") if wanted.project else {}
    ranges = [lock.requires_python for lock in wanted.locks]
    for each in (*ranges, table.get("project", {}).get("requires-python", "")):
        if not any(f"{python}.{patch}" in SpecifierSet(each) for patch in range(50)):
            return each
    return ""
