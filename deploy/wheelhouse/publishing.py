"""Fills the wheelhouse: the packages, and the files that go beside them."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from . import contents, installing, sbom, sources
from .collecting import File
from .common import SBOM, say, sha256
from .contents import Contents
from .installing import BUILD_TOOLS
from .options import Options


def fill(folder: Path, files: list[File], asked: Options) -> None:
    # A pure wheel serves several Pythons. If one of them keeps an old file, all get that one.
    by_name = {file.path.name: file for file in sorted(files, key=lambda file: bool(file.step.old))}
    described = {name: contents.read(file) for name, file in by_name.items()}
    for name, found in described.items():
        shutil.copyfile(found.path, folder / name)
        _write_licences(folder / "licenses" / found.path.stem, found)
    tools = _copy_build_tools(folder / BUILD_TOOLS, files)
    heading = [f"# For Python {', '.join(asked.pythons)} on s390x."]
    if asked.without:
        heading += [f"# Install with --no-deps. Left out: {' '.join(sorted(asked.without))}"]
    heading += [f"--find-links {BUILD_TOOLS}"] * bool(tools)
    pins = _pins(files, described, asked.pythons)
    (folder / "requirements.txt").write_text("\n".join([*heading, *pins, ""]))
    (folder / SBOM).write_text(sbom.as_json(files, by_name, described, tools) + "\n", "utf8")
    if app := asked.app:
        for path in sources.own_files(app):
            (folder / "app" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(app / path, folder / "app" / path)
    installing.write_instructions(folder, files)
    installing.write_containerfile(folder, files, has_app=bool(app))


def _copy_build_tools(folder: Path, files: list[File]) -> list[Contents]:
    wheels = sorted({sources.fetch(tool) for file in files for tool in file.step.build_tools})
    if wheels:
        folder.mkdir()
        # pip checks no hashes in the environment that it makes for a build.
        sums = "".join(f"{sha256(wheel)}  {wheel.name}\n" for wheel in wheels)
        (folder / "SHA256SUMS").write_text(sums)
    return [contents.read_wheel(Path(shutil.copy(wheel, folder))) for wheel in wheels]


def _pins(
    files: list[File], described: dict[str, Contents], every_python: list[str]
) -> Iterator[str]:
    by_pin = defaultdict(list)
    for file in files:
        by_pin[f"{file.source.name}=={described[file.path.name].metadata['Version']}"].append(file)
    for pin, pinned in by_pin.items():
        pythons = sorted({file.plan.python for file in pinned})
        if pythons != every_python:
            pin += " ; " + " or ".join(f'python_version == "{python}"' for python in pythons)
        hashes = dict.fromkeys(sha256(described[file.path.name].path) for file in pinned)
        yield " \\\n    ".join([pin, *(f"--hash=sha256:{each}" for each in hashes)])


def _write_licences(folder: Path, wheel: Contents) -> None:
    texts = dict(wheel.licence_texts)
    if not texts:
        stated = wheel.metadata["License"] or ", ".join(wheel.declared_licences) or "nothing"
        texts["DECLARED.txt"] = f"The wheel has no licence file. It declares: {stated}\n".encode()
        say(f"  {wheel.path.name} has no licence file, so only what it declares is recorded.")
    for library in wheel.libraries:
        texts |= {f"bundled/{library.name}/{name}": text for name, text in library.texts.items()}
        if not library.texts:
            say(f"  {wheel.path.name} bundles {library.name}. See its own licence files.")
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
