"""Takes each locked package as the lock has it. Nothing is resolved, and no package's code runs."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import resolving, sources
from .common import PROJECT, BuildError, holds, say
from .locks import Entry, Lock
from .resolving import Release, Stack
from .sources import Package

_Needs = dict[str, set[str]]
LOCK_AGAIN = (
    "Lock again for every platform, as `uv lock` and `uv pip compile --universal "
    "--generate-hashes` do."
)


def stack_of(lock: Lock, python: str, left_out: Collection[str]) -> Stack:
    entries = lock.entries_for(python)
    _refuse_if_stale(lock, entries, python)
    with ThreadPoolExecutor(8) as pool:
        releases = dict(zip(entries, pool.map(partial(release_of, python), entries.values())))
    project = lock.project or lock.path.parent
    direct = sources.needs(project, python) if lock.project or lock.for_development else {}
    needs = _needs(releases, direct, python)

    # What only these bring in goes with them.
    doubtful = _reached({*left_out, *lock.for_development}, needs, avoiding=())
    kept = _reached({*direct, PROJECT, *needs.keys() - doubtful}, needs, avoiding=left_out)
    if unused := sorted(doubtful & lock.for_development - kept):
        say(
            f"{lock.path.name} has these only for development, so they are left out: "
            + ", ".join(unused)
        )
    stack = Stack()
    for name in sorted(kept):
        users = frozenset(user for user in kept if name in needs[user] and user != name)
        asked_in = str(lock.path) if name in direct or not users else None
        stack[name] = replace(releases[name], needed_by=users, asked_in=asked_in)
    return stack


def _refuse_if_stale(lock: Lock, entries: Mapping[str, Entry], python: str) -> None:
    if not lock.project:
        return
    project = sources.read_toml(lock.project / "pyproject.toml").get("project", {})
    for asked in map(Requirement, project.get("dependencies", [])):
        entry = entries.get(canonicalize_name(asked.name))
        fits = entry and (not entry.version or asked.specifier.contains(entry.version, True))
        if holds(asked.marker, python) and not fits:
            raise BuildError(
                f"{lock.path} does not have the {asked} that its project asks for, with Python "
                f"{python} on s390x. Lock again, as with `uv lock`."
            )


def release_of(python: str, entry: Entry) -> Release:
    """Its file is fetched and checked. If that fails, the release says why."""
    bare = Release(entry.name, entry.version, is_in_repository=bool(entry.revision))
    bare = replace(bare, is_direct=entry.is_direct, is_locked=True)
    try:
        wheel, source = resolving.best_files(_vouched_for(entry, python), python)
        if package := wheel or source:
            sources.fetch(package)
    except BuildError as error:
        return replace(bare, fault=str(error))
    return replace(bare, wheel=wheel, source=source)


def _vouched_for(entry: Entry, python: str) -> list[Package]:
    """The files that s390x can use, and that have one of the lock's hashes."""
    if entry.revision:
        return []
    files = list(entry.files)
    if not entry.is_direct:
        if not entry.version:
            raise BuildError("it has hashes, or is among lines that do, but no == pins it.")
        # First, since a company's mirror is to be used in place of the lock's public addresses.
        files[:0] = sources.in_the_indexes(entry.name, entry.version, python)
    elif files[0].is_local and not files[0].path.is_file():  # No lock has a folder's hash.
        return [sources.local(entry.name, entry.version, sources.fetch(files[0]))]
    usable = [each for each in files if any(resolving.best_files([each], python))]
    if vouched := list(filter(None, map(partial(_with_locked_hash, entry.hashes), usable))):
        return vouched
    if best := next(filter(None, resolving.best_files(usable, python)), None):
        raise BuildError(
            f"the lock has no hash for {best.file_name}, or for any other file that s390x can "
            f"use. Either the file has changed, or the lock is for one platform. {LOCK_AGAIN}"
        )
    return []


def _with_locked_hash(hashes: Collection[str], package: Package) -> Package | None:
    if f"sha256:{package.sha256}" in hashes:
        return package
    kinds = {each.partition(":")[0] for each in hashes} & {"sha256", "sha384", "sha512"}
    if not kinds - ({"sha256"} if package.sha256 else set()):
        return None
    data = sources.fetch(package).read_bytes()
    if any(f"{kind}:{hashlib.new(kind, data).hexdigest()}" in hashes for kind in kinds):
        return replace(package, sha256=hashlib.sha256(data).hexdigest())
    return None


def _needs(releases: Mapping[str, Release], direct: _Needs, python: str) -> _Needs:
    """By package, the others in the lock that it asks for. Few locks say that themselves."""
    needs: _Needs = {name: set() for name in releases}
    paths: dict[str, Path] = {
        name: sources.fetch(package)
        for name, release in releases.items()
        if (package := release.wheel or release.source)
    }
    asked = [(name, extra) for name in paths for extra in ("", *direct.get(name, ()))]
    for name, extra in asked:
        for other, extras in sources.needs(paths[name], python, extra).items():
            if other in releases:
                needs[name].add(other)
            if other in paths:
                asked += {(other, each) for each in extras}.difference(asked)
    return needs


def _reached(start: Iterable[str], needs: _Needs, avoiding: Collection[str]) -> set[str]:
    reached, more = set[str](), set(start)
    while more := more.intersection(needs).difference(reached, avoiding):
        reached |= more
        more = {other for name in more for other in needs[name]}
    return reached
