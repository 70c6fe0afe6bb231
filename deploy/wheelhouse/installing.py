"""The wheelhouse's two guides for the mainframe: the Containerfile, and what to build there."""

import re
import textwrap
from pathlib import Path

from .collecting import File
from .common import DEPLOY, say
from .mainframe import COMPILERS, IN_CODEREADY_BUILDER
from .planning import Fate

BUILD_TOOLS = "build-tools"
INSTRUCTIONS = "MAINFRAME.txt"
_PYTHONS_OF_UBI_9 = ("3.11", "3.12", "3.14")
_TEMPLATE = (DEPLOY / "Containerfile").read_text()


def write_containerfile(folder: Path, files: list[File], has_app: bool) -> None:
    if not (usable := {file.plan.python for file in files} & {*_PYTHONS_OF_UBI_9}):
        say(f"  No Containerfile is written. It needs Python {' or '.join(_PYTHONS_OF_UBI_9)}.")
        return
    left, text = _left(files), _TEMPLATE
    for name, value in {
        "PYTHON": max(usable),
        "LIBRARIES": f'"{" ".join(_to_run(left))}"',
        "BUILD_PACKAGES": f'"{" ".join(_to_build(left))}"',
    }.items():
        text = re.sub(rf"^ARG {name}=.*", f"ARG {name}={value}", text, flags=re.MULTILINE)
    if not has_app:
        text = re.sub(r"^(COPY|WORKDIR) .*/app\n", "", text, flags=re.MULTILINE)
    (folder / "Containerfile").write_text(text)


def write_instructions(folder: Path, files: list[File]) -> None:
    if not (left := _left(files)):
        return
    lines = ["pip builds these packages from source, as it installs this folder:", ""]
    for name, needs in {file.path.name: file.step.needs for file in left}.items():
        unknown = "" if needs.why else "We know of no library that it needs. See its own manual."
        about = f"It {needs.why}. " * bool(needs.why) + (needs.note or unknown)
        lines += [name, *textwrap.wrap(about, 96, initial_indent="  ", subsequent_indent="  ")]
    headers = sorted({f"python{file.plan.python}-devel" for file in left})
    (flags,) = re.findall(r"^ARG FLAGS=(.*)", _TEMPLATE, re.MULTILINE)
    lines += [
        "",
        "The Containerfile does the rest. Without a container, run this here on RHEL, in a virtual",
        "environment. Only the first line's packages are needed afterwards.",
        "",
        f"sudo dnf install {' '.join(['libgcc', 'libstdc++', *_to_run(left)])}",
    ]
    if IN_CODEREADY_BUILDER.intersection(_to_build(left)):
        lines += [
            "sudo subscription-manager repos --enable codeready-builder-for-rhel-9-s390x-rpms"
        ]
    lines += [f"sudo dnf install {' '.join([*headers, *_to_build(left)])}"]
    if (folder / BUILD_TOOLS).exists():
        lines += [f"(cd {BUILD_TOOLS} && sha256sum --check SHA256SUMS)"]
    lines += [
        f"export CFLAGS={flags}",
        'export CXXFLAGS="$CFLAGS"',
        "pip install --no-index --no-deps --require-hashes --find-links . -r requirements.txt",
    ]
    (folder / INSTRUCTIONS).write_text("\n".join(lines) + "\n")


def _left(files: list[File]) -> list[File]:
    return [file for file in files if file.step.fate is Fate.LEFT]


def _to_run(left: list[File]) -> list[str]:
    return sorted({name for file in left for name in file.step.needs.to_run})


def _to_build(left: list[File]) -> list[str]:
    return sorted({name for file in left for name in (*COMPILERS, *file.step.needs.to_build)})
