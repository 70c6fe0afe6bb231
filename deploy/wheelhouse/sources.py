"""A package's file or folder: fetching it, packing it, and reading what it needs."""

import contextlib
import email
import hashlib
import os
import re
import shutil
import ssl
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import build
import requests
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from .common import DEPLOY, SBOM, TOOLS, BuildError, applies, cache, cached, run, sha256

_OUR_SOURCE = ("ops", "cython_src", "setup.py", "pyproject.toml", "MANIFEST.in")


@dataclass(frozen=True)
class Package:
    name: str
    version: str  # Empty for a folder.
    location: str  # The address of a wheel, an sdist or a folder of source.
    sha256: str | None

    @property
    def file_name(self) -> str:
        return unquote(urlsplit(self.location).path.rpartition("/")[2])

    @property
    def is_wheel(self) -> bool:
        return self.file_name.endswith(".whl")

    @property
    def is_compiled_wheel(self) -> bool:
        return self.is_wheel and not self.file_name.endswith("-any.whl")

    @property
    def is_local(self) -> bool:
        return self.location.startswith("file:")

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


def fetch(package: Package) -> Path:
    """The file, checked against the index's hash, or the folder."""
    if package.is_local:
        return Path(url2pathname(urlsplit(package.location).path))

    def download(folder: Path) -> None:
        # The system's certificates, which pip and uv can be told to use too, and ~/.netrc.
        certificates = ssl.get_default_verify_paths().cafile or True
        try:
            response = requests.get(package.location, timeout=180, verify=certificates)
            response.raise_for_status()
        except requests.RequestException as error:
            raise BuildError(f"cannot download {package}: {error}") from None
        (folder / package.file_name).write_bytes(response.content)
        if package.sha256 not in (None, sha256(folder / package.file_name)):
            raise BuildError(f"{package.file_name} does not have the hash that its index gives")

    inputs = package.sha256 or package.location, package.file_name
    return cached(f"downloads/{package.name}", inputs, download) / package.file_name


def our_sdist(scratch: Path) -> Path:
    """Packed from a copy, so that nothing is written in the clone."""
    for name in (*_OUR_SOURCE, "README.md", "LICENSE"):
        original, copy = DEPLOY.parent / name, scratch / "project" / name
        copy.parent.mkdir(exist_ok=True)
        if original.is_dir():
            shutil.copytree(original, copy, ignore=shutil.ignore_patterns("*.egg-info"))
        else:
            shutil.copyfile(original, copy)
    return _pack(scratch / "project", scratch / "sdist")


def archive(package: Package, work: Path) -> Path:
    """A folder is packed, so that no build writes there or takes what is left over in it."""
    path = fetch(package)
    return _pack(path, work / "sdist") if path.is_dir() else path


def _pack(source: Path, folder: Path) -> Path:
    run([TOOLS / "uv", "build", "--sdist", "-o", folder, source], f"cannot pack {source}")
    return next(folder.glob("*.tar.gz"))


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
        return [each for each in declared if applies(each, python)]
    except (build.BuildException, InvalidRequirement) as error:
        raise BuildError(f"the source in {source.name} cannot be read: {error}") from None


def always_needed(file: Path, python: str) -> set[str]:
    """What a wheel or an sdist says that it needs, less what its extras do."""
    needed = set()
    for line in metadata(file).get_all("Requires-Dist", []):
        # Without the versions, which old packages spell in ways that `packaging` refuses.
        name, marker = re.findall(r"[\w.-]+", line)[0], "".join(line.partition(";")[1:])
        if applies(Requirement(f"{name} {marker}"), python):
            needed.add(str(canonicalize_name(name)))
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
