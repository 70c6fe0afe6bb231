"""What a wheel or an sdist holds, for the bill of materials and the licences."""

import re
import tempfile
import zipfile
from dataclasses import dataclass
from email.message import Message
from pathlib import Path, PurePosixPath

from . import libraries, sources
from .collecting import File
from .common import BuildError, cache
from .earlier import OldFile
from .libraries import Library
from .planning import Fate
from .recipes import recipe_for
from .sources import Package

_LICENCE_FILE = re.compile(r"(?i)(licen[cs]e|copying|notice|authors|copyright)")


@dataclass
class Contents:
    path: Path
    metadata: Message
    licence_texts: dict[str, bytes]
    libraries: list[Library]

    @property
    def declared_licences(self) -> list[str]:
        """As the package states them, which need not be SPDX."""
        if expression := self.metadata["License-Expression"]:
            return [expression]
        stated = str(self.metadata["License"] or "UNKNOWN").strip()
        if stated != "UNKNOWN" and "\n" not in stated:
            return [stated]
        classifiers = map(str, self.metadata.get_all("Classifier", []))
        return [each.rpartition(" :: ")[2] for each in classifiers if each.startswith("License ::")]


def read(file: File) -> Contents:
    found = read_wheel(file.path) if file.path.suffix == ".whl" else _read_sdist(file.path)
    source = file.source
    if file.step.old and file.step.old.was_built:  # Another toolchain may have built it.
        found.libraries = _as_recorded(file.step.old)
    elif file.step.fate is Fate.BUILT:
        recipe = recipe_for(source.name, source.version)
        found.libraries = [
            *libraries.linked_by_us(file.path, recipe, file.plan.python),
            *_vendored(source),
        ]
    return found


def _vendored(source: Package) -> list[Library]:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as work:
        top = sources.unpack(sources.archive(source, Path(work)), Path(work, "source"))
        return list(libraries.vendored_in(top, source.name))


def read_wheel(wheel: Path) -> Contents:
    with zipfile.ZipFile(wheel) as archive:
        paths = [PurePosixPath(each.filename) for each in archive.infolist() if not each.is_dir()]
        (own,) = (path for path in paths if path.parts[1:] == ("METADATA",) and _is_info(path))
        # Anywhere in the wheel, since packages keep the licences of vendored code beside it.
        texts = {
            str(path.relative_to(own.parent) if _is_info(path) else path): archive.read(str(path))
            for path in paths
            if _is_licence(path)
        }
    return Contents(wheel, sources.metadata(wheel), texts, list(libraries.declared_in(wheel)))


def _read_sdist(sdist: Path) -> Contents:
    with sources.unpacked(sdist) as top:
        if not (declared := sources.metadata(sdist)):
            raise BuildError(f"{sdist.name} is not an sdist. Unpack it, and name the folder.")
        texts = {
            path.name: path.read_bytes()
            for path in top.iterdir()
            if path.is_file() and _is_licence(PurePosixPath(path.name))
        }
        vendored = list(libraries.vendored_in(top, declared["Name"]))
    return Contents(sdist, declared, texts, vendored)


def _as_recorded(old: OldFile) -> list[Library]:
    recorded = []
    for each in old.component.get("components", []):
        (stated,) = each.get("licenses", [{}])
        licence = stated.get("expression") or stated.get("license", {}).get("id")
        folder = old.path.parent / "licenses" / old.path.stem / "bundled" / Path(each["name"]).name
        names = folder.name, each.get("version"), each.get("purl"), each.get("cpe")
        recorded.append(Library(*names, licence, libraries.licence_texts(folder, "**/*")))
    return recorded


def _is_info(path: PurePosixPath) -> bool:
    return path.parts[0].endswith(".dist-info")


def _is_licence(path: PurePosixPath) -> bool:
    if ".." in path.parts or path.is_absolute():
        return False
    is_named_so = _LICENCE_FILE.match(path.name) and path.suffix not in (".py", ".pyi", ".so")
    return bool(is_named_so) or (_is_info(path) and path.parts[1] == "licenses")
