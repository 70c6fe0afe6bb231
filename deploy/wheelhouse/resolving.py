"""Chooses a version and a file of each package for one Python on s390x, and fetches the file."""

import os
import re
import shutil
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import requests
import tomli
from packaging import tags
from packaging.utils import parse_wheel_filename

from .common import DEPLOY, MANYLINUX, PROJECT, TOOLS, BuildError, cached, run, sha256
from .recipes import recipe_for

# No index serves the last. It is for wheels that users have built themselves.
_PLATFORMS = [*MANYLINUX, "linux_s390x"]


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    location: str  # The address or path of a wheel, an sdist or a folder of source.
    sha256: str | None

    @property
    def file_name(self) -> str:
        return unquote(urlsplit(self.location).path.rpartition("/")[2])

    @property
    def is_wheel(self) -> bool:
        return self.file_name.endswith(".whl")

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


def use_pips_index() -> None:
    """uv does not read pip's settings, which is where a company's mirror is usually named."""
    asked = subprocess.run(
        [sys.executable, "-m", "pip", "config", "get", "global.index-url"], capture_output=True
    )
    index = os.environ.get("PIP_INDEX_URL") or asked.stdout.decode().strip()
    if index and not {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & set(os.environ):
        os.environ["UV_DEFAULT_INDEX"] = index


def sdist_of(source: Path, folder: Path) -> Path:
    run([TOOLS / "uv", "build", "--sdist", "-o", folder, source], f"cannot pack {source}")
    return next(folder.glob("*.tar.gz"))


def resolve(
    version: str, python: Path, project: Path, files: list[Path], left_out: Sequence[str] = ()
) -> list[Package]:
    """Ours and the user's requirements together. `project` is our own sdist."""
    with tempfile.TemporaryDirectory() as name:
        ours, pins = Path(name, "ours.txt"), Path(name, "pins.txt")
        ours.write_text(f"{PROJECT}[spacy] @ {project.as_uri()}\n")
        Path(name, "left-out.txt").write_text("\n".join(left_out))
        asked: list[str | Path] = [ours, *files, "--excludes", Path(name, "left-out.txt")]
        # uv keeps the versions that it finds in its output file, where the requirements allow.
        shutil.copyfile(DEPLOY / "tested.txt", pins)
        _compile(version, python, [*asked, "--output-file", pins])
        # Folders and addresses pin themselves, and cannot be constraints.
        pins.write_text("\n".join(re.findall(r"^[\w.-]+==\S+", pins.read_text(), re.MULTILINE)))
        return _packages(version, python, [*asked, "--constraints", pins])


def resolve_one(version: str, python: Path, requirement: str) -> Package:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "one.txt").write_text(requirement)
        return _packages(version, python, [Path(name, "one.txt"), "--no-deps"])[0]


def _compile(version: str, python: Path, arguments: list[str | Path]) -> str:
    target = ["--python-version", version, "--python-platform", "s390x-unknown-linux-gnu"]
    command: list[str | Path] = [TOOLS / "uv", "pip", "compile", "--python", python, *target]
    failure = f"the requirements cannot be met for Python {version} on s390x"
    return run([*command, "--no-progress", *arguments], failure)


def _packages(version: str, python: Path, arguments: list[str | Path]) -> list[Package]:
    lock = tomli.loads(_compile(version, python, [*arguments, "--format", "pylock.toml"]))
    return [_best_file(entry, version) for entry in lock["packages"]]


def _best_file(entry: dict[str, Any], version: str) -> Package:
    name, numbers = entry["name"], tuple(map(int, version.split(".")))
    if "vcs" in entry:
        raise BuildError(
            f"cannot build {name}: it is in a repository. Clone it, and name the folder instead."
        )
    interpreter = f"cp{version.replace('.', '')}"
    accepted = [
        *tags.cpython_tags(numbers, [interpreter], _PLATFORMS),
        *tags.compatible_tags(numbers, interpreter, _PLATFORMS),
    ]
    if recipe_for(name, entry.get("version", "")).wants_pure_wheel:
        accepted.sort(key=lambda tag: tag.platform != "any")
    files = [*entry.get("wheels", []), *map(entry.get, ("archive", "sdist", "directory"))]
    candidates = [
        Package(
            name,
            entry.get("version", ""),
            file.get("url") or Path(file["path"]).resolve().as_uri(),
            file.get("hashes", {}).get("sha256"),
        )
        for file in filter(None, files)
    ]
    wheels = {
        tag: each
        for each in candidates
        if each.is_wheel
        for tag in parse_wheel_filename(each.file_name)[3]
    }
    usable = [wheels[tag] for tag in accepted if tag in wheels]
    usable += [each for each in candidates if not each.is_wheel]
    if not usable:
        raise BuildError(
            f"cannot build {candidates[0]}: it has no source, and no wheel for Python {version} "
            "on s390x with glibc 2.28."
            + " spaCy's transformers run without it: add --transformers."
            * (name == "torch")
        )
    return usable[0]


def fetch(package: Package) -> Path:
    """The file, checked against the index's hash, or the folder."""
    address = urlsplit(package.location)
    if address.scheme == "file":
        return Path(url2pathname(address.path))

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

    inputs = package.sha256 or package.location
    return (
        cached(f"downloads/{package.name}", (inputs, package.file_name), download)
        / package.file_name
    )
