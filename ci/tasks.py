"""Declares a task to nox, with the rules that hold for all of them."""

import inspect
from collections.abc import Callable
from typing import Any

import nox

from wheelhouse.common import BuildError

TAGS = ("gate", "nightly", "release")
Task = Callable[..., None]


def task(tag: str) -> Callable[[Task], Task]:
    """The words after `--` become the function's arguments, so it refuses any that it lacks."""

    def declare(function: Task) -> Task:
        def perform(session: nox.Session) -> None:
            try:
                inspect.signature(function).bind(*session.posargs)
            except TypeError:
                session.error(f"it does not take the arguments {' '.join(session.posargs)}")
            try:
                _refuse_what_nox_passes_over(session._runner.global_config)
                function(*session.posargs)
            except BuildError as error:
                session.error(str(error))

        perform.__doc__ = function.__doc__
        name = function.__name__.replace("_", "-")
        return nox.session(perform, name=name, tags=[tag], python=False, default=tag == "gate")

    return declare


def _refuse_what_nox_passes_over(asked: Any) -> None:
    for tag in asked.tags or ():
        one_of(tag, *TAGS)
    if asked.sessions and (asked.tags or asked.keywords):
        raise BuildError("-s cannot go with -k or -t. Put a task's own arguments after --")


def one_of(word: str, *known: str) -> str:
    if word not in known:
        raise BuildError(f"{word!r} is not one of {', '.join(known)}")
    return word
