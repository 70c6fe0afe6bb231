"""Has uv choose versions for one Python on s390x, and finds the files of each that fit."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli

from . import pythons, sources
from .common import TOOLS, BuildError, rank_of_file, run
from .recipes import recipe_for
from .sources import Package

_PIN = re.compile(r"^([\w.-]+)==(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Release:
    name: str
    version: str  # Empty for a folder.
    wheel: Package | None
    source: Package | None
    is_in_repository: bool
    needed_by: frozenset[str]
    asked_in: str | None  # The file of requirements that names it. Empty if uv does not say.
    is_direct: bool  # A requirement names its address, so one version can have other contents.


class Stack(dict[str, Release]):
    """By name."""

    indexes: Sequence[str] = ()  # The requirements' lines that say where to look.

    def users_of(self, names: Iterable[str]) -> set[str]:
        """These packages, and all that need one of them, directly or not."""
        users = set(names)
        while more := {user for name in users for user in self[name].needed_by} - users:
            users |= more
        return users


def use_pips_index() -> None:
    """uv does not read pip's settings, which is where a company's mirror is usually named."""
    asked = subprocess.run(
        [sys.executable, "-m", "pip", "config", "get", "global.index-url"], capture_output=True
    )
    index = os.environ.get("PIP_INDEX_URL") or asked.stdout.decode().strip()
    if index and not {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & set(os.environ):
        os.environ["UV_DEFAULT_INDEX"] = index


def pins_in(text: str) -> dict[str, str]:
    return dict(_PIN.findall(text))


def resolve(
    python: str,
    requirements: Iterable[str],
    *,
    files: Sequence[Path] = (),
    preferred: Mapping[str, str] | None = None,
    left_out: Iterable[str] = (),
    only_wheels_of: Iterable[str] = (),
) -> Stack:
    """The `preferred` versions are taken wherever the requirements allow them."""
    with tempfile.TemporaryDirectory() as name:
        wanted, unwanted, pins = (Path(name, f"{each}.txt") for each in ("in", "out", "pins"))
        wanted.write_text("\n".join(requirements))
        unwanted.write_text("\n".join(left_out))
        asked: list[str | Path] = [wanted, *files, "--excludes", unwanted]
        asked += [f"--only-binary={each}" for each in only_wheels_of]
        # uv keeps the versions that it finds in its output file. Only that format says who
        # needs what, and only the lock names the files.
        _write_pins(pins, preferred or {})
        telling = "--annotation-style=split", "--emit-index-url", "--emit-find-links"
        explained = _compile(python, [*asked, *telling, "--output-file", pins])
        _write_pins(pins, pins_in(explained))  # Folders and addresses pin themselves.
        stack = _releases(python, [*asked, "--constraints", pins], explained)
    stack.indexes = list(_indexes(explained, files))
    return stack


def _indexes(explained: str, files: Sequence[Path]) -> Iterator[str]:
    for option, place in re.findall(r"^(--\S*(?:index-url|find-links)) (.+)", explained, re.M):
        if "://" in place:
            yield f"{option} {place}"
        else:  # uv repeats a path as it was typed, which is from its file's folder.
            folders = {(file.parent / place).resolve() for file in files}
            yield from (f"{option} {each.as_uri()}" for each in sorted(folders) if each.exists())


def newest_wheel(python: str, requirement: str, indexes: Sequence[str] = ()) -> Package:
    """Of that package alone. Raises BuildError if no version has one."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "in.txt").write_text("\n".join([*indexes, requirement]))
        stack = _releases(python, [Path(name, "in.txt"), "--no-deps", "--only-binary=:all:"], "")
    if not (wheel := next(iter(stack.values())).wheel):
        raise BuildError(f"{requirement} has no wheel for Python {python} on s390x")
    return wheel


def _write_pins(path: Path, pins: Mapping[str, str]) -> None:
    path.write_text("".join(f"{name}=={version}\n" for name, version in pins.items()))


def _compile(python: str, arguments: list[str | Path]) -> str:
    target = ["--python-version", python, "--python-platform", "s390x-unknown-linux-gnu"]
    command: list[str | Path] = [TOOLS / "uv", "pip", "compile", "--python", pythons.find(python)]
    failure = f"the requirements cannot be met for Python {python} on s390x"
    return run([*command, *target, "--no-progress", "--color=never", *arguments], failure)


def _releases(python: str, arguments: list[str | Path], explained: str) -> Stack:
    lock = tomli.loads(_compile(python, [*arguments, "--format", "pylock.toml"]))
    entries = {entry["name"]: entry for entry in lock.get("packages", [])}
    # A requirement's line, and under it the comments that say where it came from.
    comments = dict(re.findall(r"^([\w.-]+)(?:==| @ ).*\n((?: +#.*\n)*)", explained, re.M))
    stack = Stack()
    for name, entry in entries.items():
        origins = re.findall(r"^ +# +(?:via )?(.*)", comments.get(name, ""), re.M)
        needed_by = frozenset(each for each in origins if each in entries and each != name)
        named_in = (each.removeprefix("-r ") for each in origins if each.startswith("-r "))
        stack[name] = Release(
            name,
            entry.get("version", ""),
            *_best_files(entry, python),
            is_in_repository="vcs" in entry,
            needed_by=needed_by,
            asked_in=next(named_in, None if needed_by else ""),
            is_direct="archive" in entry or "directory" in entry,
        )
    return stack


def _best_files(entry: dict[str, Any], python: str) -> tuple[Package | None, Package | None]:
    name, version = entry["name"], entry.get("version", "")
    files = [*entry.get("wheels", []), *map(entry.get, ("archive", "sdist", "directory"))]
    candidates = [_package(name, version, file) for file in files if file]
    wants_pure = recipe_for(name, version).wants_pure_wheel
    ranks = {
        each: (wants_pure and each.is_compiled_wheel, rank)
        for each in candidates
        if each.is_wheel and (rank := rank_of_file(each.file_name, python)) is not None
    }
    source = next((each for each in candidates if not each.is_wheel), None)
    return min(ranks, key=ranks.__getitem__, default=None), source


def _package(name: str, version: str, file: dict[str, Any]) -> Package:
    if "path" in file:
        return sources.local(name, version, Path(file["path"]))
    package = Package(name, version, file["url"], file.get("hashes", {}).get("sha256"))
    return sources.local(name, version, sources.fetch(package)) if package.is_local else package
