"""Chooses versions: those of an older wheelhouse, then the tested ones, then any with a wheel."""

import contextlib
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import resolving
from .common import DEPLOY, PROJECT, BuildError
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


def choose(options: Options, python: str, our_sdist: Path) -> Choice:
    if options.old and (ours := options.old.files(python).get(PROJECT)):
        with contextlib.suppress(BuildError):  # The requirements may ask for a later release.
            return _choose(options, python, ours.path)
    return _choose(options, python, our_sdist)


def _choose(options: Options, python: str, project: Path) -> Choice:
    resolve = partial(
        resolving.resolve,
        python,
        [f"{PROJECT}[spacy] @ {project.as_uri()}"],
        files=[*options.requirements, *[DEPLOY / "transformers.txt"] * options.with_transformers],
        left_out=[*options.without, *LEFT_OUT * options.with_transformers],
    )
    old = options.old.versions(python) if options.old else {}
    preferred = _TESTED | old
    first = resolve(preferred=preferred)
    settled = {PROJECT, *_TESTED, *options.on_mainframe}
    settled |= {name for name, release in first.items() if old.get(name) == release.version}
    open_names = [name for name in _without_wheel(first) - settled if _is_from_index(first, name)]
    with ThreadPoolExecutor(8) as pool:
        newest = dict(
            zip(open_names, pool.map(partial(_newest_with_wheel, python, first), open_names))
        )

    choice = Choice(first)
    if options.without:
        with contextlib.suppress(BuildError):  # That may be why they are left out.
            choice.not_asked_for = options.without - {*resolve(preferred=preferred, left_out=[])}
    for name in sorted(filter(newest.get, newest)):
        with contextlib.suppress(BuildError):
            other = resolve(preferred=preferred, only_wheels_of=[*choice.passed_over, name])
            if _is_better(other, choice.stack, name, settled):
                choice.stack, choice.passed_over[name] = other, first[name].version
                continue
        choice.out_of_reach[name] = newest[name]
    return choice


def _without_wheel(stack: Stack) -> set[str]:
    return {name for name, release in stack.items() if not release.wheel}


def _is_from_index(stack: Stack, name: str) -> bool:
    return not (stack[name].is_in_repository or stack[name].is_direct)


def _newest_with_wheel(python: str, stack: Stack, name: str) -> str:
    try:
        wheel = resolving.newest_wheel(python, name, stack.indexes)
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
