"""A package's file or folder: fetching it, packing it, and reading what it needs."""

import contextlib
import email
import hashlib
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import build
import tomli
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from . import indexes, repeatable
from .common import SBOM, TOOLS, BuildError, cache, cached, holds, run, sha256

_OUR_SOURCE = ["ops", "cython_src", "setup.py", "pyproject.toml", "MANIFEST.in"]
_OUR_SOURCE += ["README.md", "LICENSE"]


@dataclass(frozen=True)
class Package:
    name: str
    version: str  # Empty for a folder.
    location: str  # The address of a wheel, an sdist or a folder of source.
    sha256: str | None

    @property
    def file_name(self) -> str:
        return unquote(urlsplit(self.location).path).rpartition("/")[2]

    @property
    def is_wheel(self) -> bool:
        return self.file_name.endswith(".whl")

    @property
    def is_compiled_wheel(self) -> bool:
        return self.is_wheel and not self.file_name.endswith("-any.whl")

    @property
    def is_local(self) -> bool:
        return self.location.startswith("file:")

    @property
    def path(self) -> Path:
        """Of one that is local."""
        return Path(url2pathname(urlsplit(self.location).path))

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


def local(name: str, version: str, path: Path) -> Package:
    """A folder's hash covers the names and contents of its own files."""
    if path.is_file():
        return Package(name, version, path.resolve().as_uri(), sha256(path))
    listing = "".join(
        f"{sha256(path / each)}  {each}\n" for each in own_files(path, "build", "dist")
    )
    digest = hashlib.sha256(os.fsencode(listing)).hexdigest()
    return Package(name, version, path.resolve().as_uri(), digest)


def own_files(folder: Path, *not_at_the_top: str) -> Iterator[Path]:
    """Their paths in the folder, without hidden files, caches, environments and wheelhouses."""

    def walk(inner: Path, above: frozenset[Path]) -> Iterator[Path]:
        for path in sorted(inner.iterdir()):
            name = path.relative_to(folder)
            is_made = path.name == "__pycache__" or path.suffix == ".egg-info"
            if is_made or path.name.startswith(".") or str(name) in not_at_the_top:
                continue
            if path.is_file():
                yield name
            elif not path.exists() or path.resolve() in above:
                raise BuildError(f"{path} is a link that leads nowhere, or in a circle")
            elif path.is_dir() and not any((path / mark).exists() for mark in ("pyvenv.cfg", SBOM)):
                yield from walk(path, above | {path.resolve()})

    return walk(folder, frozenset([folder.resolve()]))


def in_the_indexes(name: str, version: str, python: str) -> list[Package]:
    return [Package(name, version, *each) for each in indexes.files_of(name, version, python)]


def fetch(package: Package) -> Path:
    """The folder, or the file after a check of its hash."""

    def checked(path: Path) -> Path:
        if package.sha256 and path.is_file() and sha256(path) != package.sha256:
            raise BuildError(
                f"{path.name} has the hash sha256:{sha256(path)}, "
                f"but its lock or its index gives sha256:{package.sha256}."
            )
        return path

    def download(folder: Path) -> None:
        indexes.download(package.location, folder / package.file_name)
        checked(folder / package.file_name)

    if package.is_local:
        if not package.path.exists():
            raise BuildError(f"{package.path} is not there.")
        return checked(package.path)
    inputs = package.sha256 or package.location, package.file_name
    return cached(f"downloads/{package.name}", inputs, download) / package.file_name


def our_sdist(clone: Path, scratch: Path) -> Path:
    """Packed from a copy, so that nothing is written in the clone."""
    work = Path(tempfile.mkdtemp(dir=scratch))
    (work / "project").mkdir()
    for name in _OUR_SOURCE:
        original, copy = clone / name, work / "project" / name
        if original.is_dir():
            shutil.copytree(original, copy, ignore=shutil.ignore_patterns("*.egg-info"))
        else:
            shutil.copyfile(original, copy)
    return _pack(work / "project", work / "sdist")


def archive(package: Package, work: Path) -> Path:
    """A folder is packed, so that no build writes there or takes what is left over in it."""
    path = fetch(package)
    return _pack(path, work / "sdist") if path.is_dir() else path


def _pack(source: Path, folder: Path) -> Path:
    run([TOOLS / "uv", "build", "--sdist", "-o", folder / "raw", source], f"cannot pack {source}")
    raw = next(folder.glob("raw/*.tar.gz"))
    repeatable.repack_sdist(raw, folder / raw.name)
    return folder / raw.name


def unpack(sdist: Path, folder: Path) -> Path:
    """Returns the top of the source."""
    try:
        # With no filter: Debian 12's Python has none, and the package's own code is run anyway.
        shutil.unpack_archive(sdist, folder)
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise BuildError(f"{sdist.name} is damaged: {error}") from None
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 else folder


@contextlib.contextmanager
def unpacked(sdist: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as folder:
        yield unpack(sdist, Path(folder))


def build_requirements(source: Path, python: str) -> list[Requirement]:
    """What the unpacked source declares. None of its code is run."""
    try:
        declared = map(Requirement, sorted(build.ProjectBuilder(source).build_system_requires))
        return [each for each in declared if holds(each.marker, python)]
    except (build.BuildException, InvalidRequirement) as error:
        raise BuildError(f"the source in {source.name} cannot be read: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    try:
        return tomli.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (tomli.TOMLDecodeError, UnicodeError) as error:
        raise BuildError(f"{path} is not TOML: {error}") from None


def needs(source: Path, python: str, extra: str = "") -> dict[str, set[str]]:
    """The packages that a wheel, an sdist or a project asks for, and the extras of each."""
    if source.is_dir():
        project = read_toml(source / "pyproject.toml").get("project", {})
        optional = project.get("optional-dependencies", {}).items()
        lines = [*project.get("dependencies", [])]
        lines += [
            each for name, more in optional if canonicalize_name(name) == extra for each in more
        ]
    else:
        lines = metadata(source).get_all("Requires-Dist", [])
    needed: dict[str, set[str]] = {}
    for line in lines:
        # Without the versions, which old packages spell in ways that `packaging` refuses.
        name = re.findall(r"[\w.-]+\s*(?:\[.*?\])?", line)[0]
        asked = Requirement(f"{name} {''.join(line.partition(';')[1:])}")
        if holds(asked.marker, python, extra=extra):
            extras = needed.setdefault(canonicalize_name(asked.name), set())
            extras.update(map(canonicalize_name, asked.extras))
    return needed


def metadata(file: Path) -> Message:
    """Empty if the wheel or sdist has none."""
    name = r"[^/]+\.dist-info/METADATA" if file.suffix == ".whl" else r"(\./)?[^/]+/PKG-INFO"
    is_own, found = re.compile(name).fullmatch, [b""]
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as zipped:
            found += map(zipped.read, filter(is_own, zipped.namelist()))
    elif file.is_file():
        with tarfile.open(file) as packed:
            members = map(packed.extractfile, filter(is_own, packed.getnames()))
            found += (each.read() for each in members if each)
    return email.message_from_string(found[-1].decode(errors="replace"))
