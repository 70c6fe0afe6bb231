"""Reads the command line, and refuses what is wrong with it before any work starts."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from . import pythons, sources, supplied
from .common import BuildError, say
from .earlier import OldWheelhouse
from .systems import Interpreter

_DEFAULT_PYTHON = "3.11"
_ABOUT = "Builds a folder that installs spaCy, thinc-endian-safe and your packages on IBM Z."


@dataclass(frozen=True)
class Options:
    folder: Path
    pythons: list[str]
    requirements: list[Path]
    with_transformers: bool
    named_for_mainframe: set[str]
    without: set[str]
    old: OldWheelhouse | None
    app: Path | None
    only_plan: bool
    with_trial: bool
    trial_pythons: dict[str, Interpreter]  # The user's, by version.

    @property
    def on_mainframe(self) -> set[str]:
        return self.named_for_mainframe | (self.old.left_for_mainframe if self.old else set())


def read(words: list[str]) -> Options:
    given = _parser().parse_args(_with_versions_joined(words))
    folder = given.folder.resolve()
    if not given.plan and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BuildError(f"{folder} exists and is not empty")
    for path in given.requirement:
        if not path.is_file():
            raise BuildError(f"{path} is not a file of requirements")
    if given.app and not (given.app.is_dir() and list(sources.own_files(given.app))):
        raise BuildError(f"{given.app} is not a folder with an application's files")
    old = OldWheelhouse(given.old) if given.old else None
    old_app = old.folder / "app" if old and (old.folder / "app").is_dir() else None
    trial_pythons = {each.version: each for each in map(supplied.interpreter, given.trial_python)}
    return Options(
        folder=folder,
        pythons=_pythons(given.python, old, set(trial_pythons)),
        requirements=given.requirement,
        with_transformers=given.transformers or bool(old and old.has_transformers),
        named_for_mainframe={canonicalize_name(name) for name in given.on_mainframe},
        without={canonicalize_name(name) for name in given.without},
        old=old,
        app=given.app or old_app,
        only_plan=given.plan,
        with_trial=not given.no_trial,
        trial_pythons=trial_pythons,
    )


def _pythons(named: list[str], old: OldWheelhouse | None, for_trial: set[str]) -> list[str]:
    versions = set(named or (old.pythons if old else for_trial))
    if not versions:
        say(
            f"Python {_DEFAULT_PYTHON} is taken, as the default. It left RHEL's support in May "
            "2026. RHEL 9 also has 3.12 and 3.14: choose one with --python."
        )
        return [_DEFAULT_PYTHON]
    for version in versions - set(pythons.VERSIONS):
        raise BuildError(f"Python {version} is not one of {', '.join(pythons.VERSIONS)}")
    for version in for_trial - versions:
        raise BuildError(f"--trial-python is Python {version}, for which nothing is to be built")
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
        help=f"one or more of {', '.join(pythons.VERSIONS)} ({_DEFAULT_PYTHON})",
    )
    parser.add_argument(
        "-r",
        "--requirement",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="your own packages and pins, to resolve together with ours",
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
    for version in set(_listed(text)) - set(pythons.VERSIONS):
        raise argparse.ArgumentTypeError(f"{version!r} is not one of {', '.join(pythons.VERSIONS)}")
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
