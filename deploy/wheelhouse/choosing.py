"""Chooses versions: the locked, an older wheelhouse's, the tested, and then any with a wheel."""

import contextlib
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from . import indexes, locked, mainframe, resolving, sources
from .common import DEPLOY, PROJECT, BuildError, run
from .locks import Entry
from .options import Options
from .recipes import LEFT_OUT
from .resolving import Stack

_TESTED = resolving.pins_in((DEPLOY / "tested.txt").read_text())


@dataclass
class Choice:
    stack: Stack
    # By name, the newer version that gave way to one with a wheel.
    passed_over: dict[str, str] = field(default_factory=dict)
    # By name, the newest version that has a wheel, where other versions rule that out.
    out_of_reach: dict[str, str] = field(default_factory=dict)
    # What is to be left out, although nothing brings it in.
    not_asked_for: set[str] = field(default_factory=set)


def choose(options: Options, python: str, scratch: Path) -> Choice:
    fixed = _locked(options, python)
    entries = (lock.entries_for(python).get(PROJECT) for lock in options.wanted.locks)
    if named := next(filter(None, entries), options.wanted.ours):
        return _choose(options, python, fixed, _our_source(named, fixed, python, scratch))
    if options.old and (ours := options.old.files(python).get(PROJECT)):
        with contextlib.suppress(BuildError):  # The requirements may ask for a later release.
            return _choose(options, python, fixed, ours.path)
    return _choose(options, python, fixed, sources.our_sdist(DEPLOY.parent, scratch))


def _left_out(options: Options) -> list[str]:
    return [*options.without, *(LEFT_OUT if options.with_transformers else [])]


def _locked(options: Options, python: str) -> Stack:
    fixed = Stack()
    for lock in options.wanted.locks:
        for name, release in locked.stack_of(lock, python, _left_out(options)).items():
            if (other := fixed.setdefault(name, release)).version != release.version:
                raise BuildError(f"{name} is locked at {other.version} and at {release.version}")
            if release.fault:
                fixed[name] = release
    return fixed


def _our_source(named: Entry, fixed: Stack, python: str, scratch: Path) -> Path:
    """Where the user's files say where this package comes from."""
    clone = DEPLOY.parent
    if named.revision:
        commits = f"{named.revision}^{{commit}}", "HEAD"
        remedy = (
            f"{PROJECT} is wanted at {named.revision}. Run the builder in a clone that is there"
        )
        if len(set(run(["git", "-C", clone, "rev-parse", *commits], remedy).split())) > 1:
            raise BuildError(remedy)
        return sources.our_sdist(clone, scratch)
    release = fixed.get(PROJECT)
    if release and not (release.wheel or release.source):
        why = release.fault or mainframe.why_no_file(PROJECT, python)
        raise BuildError(f"cannot take {PROJECT} as locked: {why} Lock its clone or its sdist.")
    path = sources.fetch((release and (release.wheel or release.source)) or named.files[0])
    return sources.our_sdist(path, scratch) if path.is_dir() else path


def _choose(options: Options, python: str, fixed: Stack, project: Path) -> Choice:
    wanted, files = options.wanted, list(options.wanted.unlocked_projects)
    if options.with_transformers:
        files.append(DEPLOY / "transformers.txt")
    old = options.old.versions(python) if options.old else {}
    resolve = partial(
        resolving.resolve,
        python,
        [f"{PROJECT}[spacy] @ {project.as_uri()}", *wanted.lines],
        files=files,
        constraints=[*wanted.constraints, *_pins(fixed)],
        preferred=_TESTED | old,
        left_out=_left_out(options),
        options=indexes.options_for_uv(),
    )
    try:
        first = resolve()
    except BuildError as error:
        raise BuildError(_only_for_x86(resolve, python) or str(error)) from None
    settled = {PROJECT, *_TESTED, *options.on_mainframe, *fixed}
    settled |= {name for name, release in first.items() if old.get(name) == release.version}
    open_names = [name for name in _without_wheel(first) - settled if _is_from_index(first, name)]
    with ThreadPoolExecutor(8) as pool:
        newest = dict(zip(open_names, pool.map(partial(_newest_with_wheel, python), open_names)))

    choice = Choice(first)
    if options.without:
        with contextlib.suppress(BuildError):  # That may be why they are left out.
            in_locks = {name for lock in wanted.locks for name in lock.entries_for(python)}
            choice.not_asked_for = options.without - {*resolve(left_out=[]), *in_locks}
    for name in sorted(filter(newest.get, newest)):
        with contextlib.suppress(BuildError):
            as_wheels = [f"--only-binary={each}" for each in (*choice.passed_over, name)]
            other = resolve(options=[*indexes.options_for_uv(), *as_wheels])
            if _is_better(other, choice.stack, name, settled):
                choice.stack, choice.passed_over[name] = other, first[name].version
                continue
        choice.out_of_reach[name] = newest[name]
    choice.stack = _joined(choice.stack, fixed)
    return choice


def _pins(fixed: Stack) -> list[str]:
    pins = []
    for name, release in fixed.items():
        if release.is_direct and (package := release.wheel or release.source):
            pins.append(f"{name} @ {sources.fetch(package).as_uri()}")
        elif release.version:
            pins.append(f"{name}=={release.version}")
    return [pin for pin in pins if not pin.startswith(f"{PROJECT} @")]


def _joined(resolved: Stack, fixed: Stack) -> Stack:
    """The lock decides each file that it has, but for this package's, which is made from it."""
    stack = dict(resolved)
    for name, release in fixed.items():
        other = resolved.get(name, release)
        taken = replace(other, is_locked=True) if name == PROJECT else release
        stack[name] = replace(taken, needed_by=release.needed_by | other.needed_by)
    return Stack(sorted(stack.items()))


def _only_for_x86(resolve: Callable[..., Stack], python: str) -> str:
    """Names the packages that exist for x86 alone, in place of uv's proof over every version."""
    try:
        on_x86 = resolve(platform="x86_64-unknown-linux-gnu")
    except BuildError:
        return ""
    lacking = {
        name
        for name in _without_wheel(on_x86)
        if _is_from_index(on_x86, name)
        and not (on_x86[name].source or indexes.files_of(name, on_x86[name].version, python))
    }
    return "\n".join(
        f"cannot build {name} {on_x86[name].version} for Python {python}: "
        + mainframe.why_no_file(name, python)
        for name in sorted(lacking)
        if on_x86.users_of({name}) & lacking == {name}
    )


def _without_wheel(stack: Stack) -> set[str]:
    return {name for name, release in stack.items() if not release.wheel}


def _is_from_index(stack: Stack, name: str) -> bool:
    return not (stack[name].is_in_repository or stack[name].is_direct)


def _newest_with_wheel(python: str, name: str) -> str:
    try:
        wheel = resolving.newest_wheel(python, name)
    except BuildError:
        return ""
    # An old wheel without compiled code is of a different program, and not worth going back for.
    return wheel.version if wheel.is_compiled_wheel else ""


def _is_better(other: Stack, stack: Stack, name: str, settled: Collection[str]) -> bool:
    def versions(of: Stack) -> Mapping[str, str]:
        return {each: of[each].version for each in settled if each in of}

    wheel = other[name].wheel if name in other else None
    return (
        bool(wheel and wheel.is_compiled_wheel)
        and versions(other) == versions(stack)
        and _without_wheel(other) <= _without_wheel(stack)
    )
