"""Fills the wheelhouse: the wheels, and the files that go beside them."""

import shutil
from collections import defaultdict
from pathlib import Path

from . import contents, sbom
from .collecting import Wheel
from .common import DEPLOY, say, sha256
from .contents import Contents


def fill(folder: Path, wheels: list[Wheel]) -> None:
    distinct: dict[str, Wheel] = {}
    pythons_of = defaultdict(list)
    for wheel in wheels:  # A pure wheel serves several Pythons.
        distinct.setdefault(wheel.path.name, wheel)
        pythons_of[wheel.path.name].append(wheel.python)
    described = [contents.read(wheel) for wheel in distinct.values()]
    for each in described:
        shutil.copyfile(each.wheel.path, folder / each.wheel.path.name)
        _write_licences(folder / "licenses" / each.wheel.path.stem, each)
    (folder / "requirements.txt").write_text(_requirements(described, pythons_of))
    (folder / "sbom.cdx.json").write_text(sbom.as_json(described, pythons_of) + "\n", "utf8")
    _write_containerfile(folder, {wheel.python for wheel in wheels})


def _requirements(wheels: list[Contents], pythons_of: dict[str, list[str]]) -> str:
    by_pin = defaultdict(list)
    for each in wheels:
        by_pin[f"{each.wheel.source.name}=={each.metadata['Version']}"].append(each.wheel.path)
    every_python = {python for pythons in pythons_of.values() for python in pythons}
    lines = [f"# For Python {', '.join(sorted(every_python))} on s390x."]
    for pin, files in by_pin.items():
        pythons = sorted({python for file in files for python in pythons_of[file.name]})
        if set(pythons) != every_python:
            pin += " ; " + " or ".join(f'python_version == "{python}"' for python in pythons)
        lines.append(" \\\n    ".join([pin, *(f"--hash=sha256:{sha256(file)}" for file in files)]))
    return "\n".join(lines) + "\n"


def _write_licences(folder: Path, wheel: Contents) -> None:
    texts = dict(wheel.licence_texts)
    if not texts:
        stated = wheel.metadata["License"] or ", ".join(wheel.declared_licences) or "nothing"
        texts["DECLARED.txt"] = f"The wheel has no licence file. It declares: {stated}\n".encode()
        say(f"  {wheel.wheel.source} has no licence file, so only what it declares is recorded.")
    for library in wheel.libraries:
        texts |= {f"bundled/{library.name}/{name}": text for name, text in library.texts.items()}
        if not library.texts:
            say(f"  {wheel.wheel.source} bundles {library.name}. See its own licence files.")
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)


def _write_containerfile(folder: Path, pythons: set[str]) -> None:
    """Only if there are wheels for a Python that UBI 9 has."""
    if usable := sorted(pythons & {"3.11", "3.12"}):
        text = (DEPLOY / "Containerfile").read_text()
        text = text.replace("ARG PYTHON=3.11", f"ARG PYTHON={usable[-1]}")
        (folder / "Containerfile").write_text(text)
