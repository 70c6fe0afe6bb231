"""Has uv choose versions for one Python on s390x, and finds the files of each that fit."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomli

from . import indexes, locks, pythons, sources
from .common import PROJECT, TOOLS, BuildError, rank_of_file, run
from .recipes import recipe_for
from .sources import Package

_S390X = "s390x-unknown-linux-gnu"
_PIN = re.compile(r"^([\w.-]+)==(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Release:
    name: str
    version: str  # Empty for a folder.
    wheel: Package | None = None
    source: Package | None = None
    is_in_repository: bool = False
    needed_by: frozenset[str] = frozenset()
    asked_in: str | None = None  # The file of requirements that names it. Empty if none is known.
    is_direct: bool = False  # Its address is given, so one version can have other contents.
    is_locked: bool = False
    fault: str = ""  # Why its locked file cannot be had.


class Stack(dict[str, Release]):
    """By name."""

    def users_of(self, names: Iterable[str]) -> set[str]:
        """These packages, and all that need one of them, directly or not."""
        users = set(names)
        while more := {user for name in users for user in self[name].needed_by} - users:
            users |= more
        return users


def pins_in(text: str) -> dict[str, str]:
    return dict(_PIN.findall(text))


def resolve(
    python: str,
    requirements: Iterable[str],
    *,
    files: Sequence[Path] = (),
    constraints: Iterable[str] = (),
    preferred: Mapping[str, str] | None = None,
    left_out: Iterable[str] = (),
    options: Iterable[str] = (),
    platform: str = _S390X,
) -> Stack:
    """The `preferred` versions are taken wherever the requirements allow them."""
    with tempfile.TemporaryDirectory() as name:
        wanted, pins = Path(name, "wanted.txt"), Path(name, "pins.txt")
        wanted.write_text("\n".join(requirements), "utf8")
        asked: list[str | Path] = [wanted, *files]
        for option, lines in ("constraints", constraints), ("excludes", left_out):
            if text := "\n".join(lines):  # uv warns of an empty file.
                Path(name, f"{option}.txt").write_text(text, "utf8")
                asked += [f"--{option}", Path(name, f"{option}.txt")]
        asked += [*options, f"--python-platform={platform}", f"--no-sources-package={PROJECT}"]
        explained = _explained(python, asked, preferred or {}, Path(name))
        _write_pins(pins, pins_in(explained))  # Folders and addresses pin themselves.
        return _releases(python, [*asked, "--constraints", pins], explained)


def _explained(
    python: str, asked: list[str | Path], preferred: Mapping[str, str], folder: Path
) -> str:
    """As requirements. Only that format says who needs what, and only a lock names the files."""
    output, page = folder / "output.txt", folder / "files.html"

    def attempt(**variables: str) -> str:
        _write_pins(output, preferred)  # uv keeps the versions that it finds there.
        plainly = "--annotate", "--annotation-style=split", "--no-generate-hashes"
        return _compile(python, [*asked, *plainly, "--output-file", output], **variables)

    if not indexes.are_pooled():
        return attempt()
    # uv gives up a preferred version if the first index that has it has only x86's files.
    lost = preferred
    with contextlib.suppress(BuildError):
        taken = pins_in(explained := attempt())
        if not (lost := {n: v for n, v in preferred.items() if taken.get(n, v) != v}):
            return explained
    page.write_text(indexes.page_of(lost, python), "utf8")
    places = filter(None, [os.environ.get("UV_FIND_LINKS"), page.as_uri()])
    return attempt(UV_FIND_LINKS=",".join(places))  # The option would replace the user's.


def newest_wheel(python: str, requirement: str) -> Package:
    """Of that package alone. Raises BuildError if no version has one."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "in.txt").write_text(requirement)
        options = "--no-deps", "--only-binary=:all:", f"--python-platform={_S390X}"
        stack = _releases(python, [Path(name, "in.txt"), *options], "")
    if not (wheel := next(iter(stack.values())).wheel):
        raise BuildError(f"{requirement} has no wheel for Python {python} on s390x")
    return wheel


def _write_pins(path: Path, pins: Mapping[str, str]) -> None:
    path.write_text("".join(f"{name}=={version}\n" for name, version in pins.items()))


def _compile(python: str, arguments: list[str | Path], **variables: str) -> str:
    command: list[str | Path] = [TOOLS / "uv", "pip", "compile", "--python", pythons.find(python)]
    command += ["--python-version", python, "--no-universal", "--no-progress", "--color=never"]
    failure = f"the requirements cannot be met for Python {python} on s390x"
    return run([*command, *arguments], failure, env=variables)


def _releases(python: str, arguments: list[str | Path], explained: str) -> Stack:
    lock = tomli.loads(_compile(python, [*arguments, "--format", "pylock.toml"]))
    entries = {each["name"]: locks.entry_of(each, Path.cwd()) for each in lock.get("packages", [])}
    # A requirement's line, and under it the comments that say where it came from.
    comments = dict(
        re.findall(r"^([\w.-]+)(?:\[.*\])?(?:==| @ ).*\n((?: +#.*\n)*)", explained, re.M)
    )
    stack = Stack()
    for name, entry in entries.items():
        origins = re.findall(r"^ +# +(?:via )?(.*)", comments.get(name, ""), re.M)
        needed_by = frozenset(each for each in origins if each in entries and each != name)
        named_in = (each.removeprefix("-r ") for each in origins if each.startswith("-r "))
        wheel, source = best_files(entry.files, python)
        if not (wheel or entry.is_direct or entry.revision) and indexes.are_pooled():
            wheel, _ = best_files(sources.in_the_indexes(name, entry.version, python), python)
        stack[name] = Release(
            name,
            entry.version,
            _as_it_is_now(wheel),
            _as_it_is_now(source),
            is_in_repository=bool(entry.revision),
            needed_by=needed_by,
            asked_in=next(named_in, None if needed_by else ""),
            is_direct=entry.is_direct,
        )
    return stack


def best_files(files: Sequence[Package], python: str) -> tuple[Package | None, Package | None]:
    """A wheel that fits s390x, and a source."""
    ranks = {
        each: (
            recipe_for(each.name, each.version).wants_pure_wheel and each.is_compiled_wheel,
            rank,
        )
        for each in files
        if each.is_wheel and (rank := rank_of_file(each.file_name, python)) is not None
    }
    source = next((each for each in files if not each.is_wheel), None)
    return min(ranks, key=ranks.__getitem__, default=None), source


def _as_it_is_now(package: Package | None) -> Package | None:
    """uv gives no hash for a folder, and may remember an earlier one for a file."""
    if not package or not package.is_local:
        return package
    return sources.local(package.name, package.version, package.path)
