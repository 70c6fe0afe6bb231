"""Reads the command line, and refuses what is wrong with it before any work starts."""

import argparse
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from . import pythons, sources, supplied, wanted
from .common import BuildError, say
from .earlier import OldWheelhouse
from .systems import Interpreter
from .wanted import Wanted

_ABOUT = "Builds a folder that installs spaCy, thinc-endian-safe and your packages on IBM Z."


@dataclass(frozen=True)
class Options:
    folder: Path
    pythons: list[str]
    wanted: Wanted
    pipeline: Path | None
    with_transformers: bool
    named_for_mainframe: set[str]
    without: set[str]
    old: OldWheelhouse | None
    new_app: Path | None
    test_command: str | None
    only_plan: bool
    with_trial: bool
    trial_pythons: dict[str, Interpreter]  # The user's, by version.

    @property
    def on_mainframe(self) -> set[str]:
        return self.named_for_mainframe | (self.old.left_for_mainframe if self.old else set())

    @property
    def app(self) -> Path | None:
        return self.new_app or (self.old.app if self.old else None)

    @property
    def trials(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}-trial")


def read(words: list[str]) -> Options:
    given = _parser().parse_args(_with_versions_joined(words))
    folder = given.folder.resolve()
    if not given.plan and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BuildError(f"{folder} exists and is not empty")
    if given.app and not (given.app.is_dir() and list(sources.own_files(given.app))):
        raise BuildError(f"{given.app} is not a folder with an application's files")
    if given.no_trial and given.test_command:
        raise BuildError("--test-command runs in the trial, so it cannot go with --no-trial")
    if given.pipeline:
        _check_for_a_pipeline(given)
    old = OldWheelhouse(given.old) if given.old else None
    trial_pythons = {each.version: each for each in map(supplied.interpreter, given.trial_python)}
    asked_for = wanted.read(given.requirement)
    return Options(
        folder=folder,
        pythons=_pythons(given.python or (old.pythons if old else []), {*trial_pythons}, asked_for),
        wanted=asked_for,
        pipeline=given.pipeline,
        with_transformers=given.transformers or bool(old and old.has_transformers),
        named_for_mainframe={canonicalize_name(name) for name in given.on_mainframe},
        without={canonicalize_name(name) for name in given.without},
        old=old,
        new_app=given.app,
        test_command=given.test_command,
        only_plan=given.plan,
        with_trial=not given.no_trial,
        trial_pythons=trial_pythons,
    )


def _check_for_a_pipeline(given: argparse.Namespace) -> None:
    if not given.old:
        raise BuildError("--pipeline needs --from, with the wheelhouse that is in use")
    if not (given.test_command or given.no_trial):
        raise BuildError("--pipeline needs a --test-command that loads it, or else --no-trial")
    for name in ("python", "requirement", "plan", "transformers", "on_mainframe", "without"):
        if getattr(given, name):
            option = name.replace("_", "-")
            raise BuildError(
                f"--pipeline changes no other package, so --{option} cannot go with it"
            )


def _pythons(named: list[str], for_trial: set[str], asked_for: Wanted) -> list[str]:
    versions = set(named) or for_trial
    if not versions:
        running = os.environ.get("USERS_PYTHON_VERSION") or "{}.{}".format(*sys.version_info)
        version, reason = wanted.python_of(asked_for, running)
        say(f"Python {version} is taken, as {reason}. Choose another with --python.")
        versions = {version}
    for version in sorted(versions):
        if version not in pythons.VERSIONS:
            raise BuildError(f"Python {version} is not one of {', '.join(pythons.VERSIONS)}")
        if needed := wanted.rules_out(asked_for, version):
            raise BuildError(f"the project or its lock needs Python {needed}, and not {version}")
    if unused := for_trial - versions:
        raise BuildError(
            f"--trial-python is Python {min(unused)}, for which nothing is to be built"
        )
    return sorted(versions)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="build-wheelhouse", description=_ABOUT)
    parser.add_argument(
        "folder", nargs="?", type=Path, default="wheelhouse", help="new or empty (%(default)s)"
    )
    parser.add_argument(
        "--python",
        type=_versions,
        action="extend",
        default=[],
        metavar="VERSIONS",
        help=f"one or more of {', '.join(pythons.VERSIONS)} (the project's, or this one)",
    )
    parser.add_argument(
        "-r",
        "--requirement",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="uv.lock, pylock.toml, pyproject.toml, or requirements with or without hashes",
    )
    parser.add_argument(
        "--plan", action="store_true", help="only print what would happen to each package"
    )
    parser.add_argument(
        "--transformers", action="store_true", help="add what *_trf pipelines need, without PyTorch"
    )
    parser.add_argument(
        "--on-mainframe",
        type=_listed,
        action="extend",
        default=[],
        metavar="NAME,NAME",
        help="packages to leave as source, for the mainframe to build",
    )
    parser.add_argument(
        "--without",
        type=_listed,
        action="extend",
        default=[],
        metavar="NAME,NAME",
        help="packages to leave out, which only another package's extra asks for",
    )
    parser.add_argument(
        "--app", type=Path, metavar="FOLDER", help="your application, to put into the image"
    )
    parser.add_argument(
        "--from",
        dest="old",
        type=Path,
        metavar="OLD_FOLDER",
        help="keep this wheelhouse's versions and files, wherever the requirements allow",
    )
    parser.add_argument(
        "--pipeline",
        type=Path,
        metavar="WHEEL",
        help="with --from, write only this retrained pipeline, to install over the rest",
    )
    parser.add_argument(
        "--test-command",
        metavar="COMMAND",
        help="a shell command that must pass in the trial, in the application's folder",
    )
    trial = parser.add_mutually_exclusive_group()
    trial.add_argument("--no-trial", action="store_true", help="skip the trial under emulation")
    trial.add_argument(
        "--trial-python",
        type=Path,
        action="append",
        default=[],
        metavar="PROGRAM",
        help="a Python for s390x to run the trial on, such as uv's or one in an unpacked image",
    )
    return parser


def _listed(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text) or [text]


def _versions(text: str) -> list[str]:
    if unknown := set(_listed(text)) - set(pythons.VERSIONS):
        known = ", ".join(pythons.VERSIONS)
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {known}")
    return _listed(text)


def _with_versions_joined(words: list[str]) -> list[str]:
    """In `--python 3.11 3.12 FOLDER`, argparse could not tell where the versions end."""
    joined: list[str] = []
    for word in words:
        if joined[-2:-1] == ["--python"] and re.fullmatch(r"[23]\.[\d.,]+", word):
            joined[-1] += f",{word}"
        else:
            joined.append(word)
    return joined
