"""Fills the wheelhouse: the packages, and the files that go beside them."""

import shutil
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from . import contents, indexes, installing, sbom, sources
from .collecting import File
from .common import SBOM, BuildError, say, sha256
from .contents import Contents
from .installing import BUILD_TOOLS
from .options import Options


def fill(folder: Path, files: list[File], asked: Options) -> None:
    # A pure wheel serves several Pythons. If one of them keeps an old file, all get that one.
    by_name = {file.path.name: file for file in sorted(files, key=lambda file: bool(file.step.old))}
    described = {name: contents.read(file) for name, file in by_name.items()}
    for name, found in described.items():
        if by_name[name].source.is_local and _holds_a_password(found.path):
            raise BuildError(
                f"{name} would hold the password of an index. Take that out of its project's "
                "files, and give it in ~/.netrc or in the environment."
            )
        shutil.copyfile(found.path, folder / name)
        write_licences(folder, found)
    tools = _copy_build_tools(folder / BUILD_TOOLS, files)
    heading = [f"# For Python {', '.join(asked.pythons)} on s390x."]
    if asked.without:
        heading += [f"# Install with --no-deps. Left out: {' '.join(sorted(asked.without))}"]
    if tools:
        heading += [f"--find-links {BUILD_TOOLS}"]
    pins = _pins(files, described, asked.pythons)
    (folder / "requirements.txt").write_text("\n".join([*heading, *pins, ""]))
    (folder / SBOM).write_text(sbom.as_json(files, by_name, described, tools), "utf8")
    if asked.app:
        copy_app(asked.app, folder)
    installing.write_instructions(folder, files)
    installing.write_containerfile(folder, files, has_app=bool(asked.app))


def copy_app(app: Path, folder: Path) -> None:
    for path in sources.own_files(app):
        if indexes.holds_a_password((app / path).read_bytes()):
            say(f"  {app / path} holds the password of an index, so it is not copied.")
            continue
        (folder / "app" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(app / path, folder / "app" / path)


def _holds_a_password(archive: Path) -> bool:
    if not indexes.passwords():
        return False
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            return any(map(indexes.holds_a_password, map(zipped.read, zipped.namelist())))
    with tarfile.open(archive) as packed:
        members = filter(None, map(packed.extractfile, filter(tarfile.TarInfo.isfile, packed)))
        return any(indexes.holds_a_password(each.read()) for each in members)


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


def write_licences(wheelhouse: Path, wheel: Contents) -> None:
    folder, texts = wheelhouse / "licenses" / wheel.path.stem, dict(wheel.licence_texts)
    if not texts:
        stated = wheel.metadata["License"] or ", ".join(wheel.declared_licences) or "nothing"
        texts["DECLARED.txt"] = f"The wheel has no licence file. It declares: {stated}\n".encode()
        say(f"  {wheel.path.name} has no licence file, so only what it declares is recorded.")
    for library in wheel.libraries:
        texts |= {f"bundled/{library.name}/{name}": text for name, text in library.texts.items()}
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
