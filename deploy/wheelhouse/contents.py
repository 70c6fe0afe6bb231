"""What a wheel or an sdist holds, for the bill of materials and the licences."""

import re
import zipfile
from dataclasses import dataclass
from email.message import Message
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from . import auditing, building, sources
from .collecting import File
from .common import BuildError
from .earlier import OldFile
from .planning import Fate
from .recipes import recipe_for
from .toolchain import ZIG

_LICENCE_FILE = re.compile(r"(?i)(licen[cs]e|copying|notice|authors|copyright)")


class Library(NamedTuple):
    """Code that is in a wheel and is not the package's own."""

    name: str
    version: str | None
    licence: str | None  # An SPDX expression.
    texts: dict[str, bytes]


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
    if file.step.old:  # Another toolchain may have built it.
        found.libraries = _as_recorded(file.step.old)
    elif file.step.fate is Fate.BUILT:
        found.libraries = _what_we_linked(file)
    return found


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
    # auditwheel puts what it bundles there. Only the wheel's makers know more.
    bundled = [path for path in paths if path.parts[0].endswith(".libs")]
    libraries = [Library(path.name, None, None, {}) for path in bundled]
    return Contents(wheel, sources.metadata(wheel), texts, libraries)


def _read_sdist(sdist: Path) -> Contents:
    with sources.unpacked(sdist) as top:
        if not (declared := sources.metadata(sdist)):
            raise BuildError(f"{sdist.name} is not an sdist. Unpack it, and name the folder.")
        texts = {
            path.name: path.read_bytes()
            for path in top.iterdir()
            if path.is_file() and _is_licence(PurePosixPath(path.name))
        }
    return Contents(sdist, declared, texts, [])


def _as_recorded(old: OldFile) -> list[Library]:
    libraries = []
    for each in old.component.get("components", []):
        (stated,) = each.get("licenses", [{}])
        licence = stated.get("expression") or stated.get("license", {}).get("id")
        folder = old.path.parent / "licenses" / old.path.stem / "bundled" / Path(each["name"]).name
        texts = _texts(folder, "**/*") if licence else {}
        libraries.append(Library(folder.name, each.get("version"), licence, texts))
    return libraries


def _is_info(path: PurePosixPath) -> bool:
    return path.parts[0].endswith(".dist-info")


def _is_licence(path: PurePosixPath) -> bool:
    if ".." in path.parts or path.is_absolute():
        return False
    is_named_so = _LICENCE_FILE.match(path.name) and path.suffix not in (".py", ".pyi", ".so")
    return bool(is_named_so) or (_is_info(path) and path.parts[1] == "licenses")


def _what_we_linked(file: File) -> list[Library]:
    compiled, zig = auditing.compiled_files(file.path), metadata.version("ziglang")
    libraries = []
    if compiled:
        libraries.append(Library("zig-compiler-rt", zig, "MIT", _texts(ZIG.parent, "LICENSE")))
    with zipfile.ZipFile(file.path) as archive:
        # libc++abi has this message, and comes with anything that uses C++'s run time.
        has_cpp = any(b"libc++abi" in archive.read(name) for name in compiled)
    if has_cpp:
        texts = _texts(ZIG.parent / "lib", "lib[cu]*/LICENSE.TXT")
        libraries.append(Library("llvm-libcxx", zig, "Apache-2.0 WITH LLVM-exception", texts))
    if pin := recipe_for(file.source.name, file.source.version).openblas:
        folder = building.openblas_folder(pin, file.plan.python)
        texts = _texts(next(folder.glob("*.dist-info")), "**/LICENSE*")
        libraries.append(Library("OpenBLAS", pin.partition("==")[2], "BSD-3-Clause", texts))
    return libraries


def _texts(folder: Path, pattern: str) -> dict[str, bytes]:
    paths = filter(Path.is_file, folder.glob(pattern))
    found = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    if not found:
        raise FileNotFoundError(f"there is no licence at {folder / pattern}")
    return found
