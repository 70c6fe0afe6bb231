"""Reads a wheelhouse that was built before, for `--from`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from .common import BUILT_FROM_SOURCE, PROJECT, SBOM, BuildError, rank_of_file, sha256
from .recipes import NO_PYTORCH_LABEL

ONLY_A_PIPELINE = "# A pipeline, to install over its wheelhouse."  # A first line of requirements.


@dataclass(frozen=True)
class OldFile:
    path: Path
    name: str
    version: str  # Without our label.
    pythons: list[str]
    component: dict[str, Any]  # Its entry in the bill of materials.

    @property
    def facts(self) -> dict[str, str]:
        stated = self.component.get("properties", [])
        return {each["name"].removeprefix(f"{PROJECT}:"): each["value"] for each in stated}

    @property
    def was_built(self) -> bool:
        return self.facts.get("origin") == BUILT_FROM_SOURCE

    @property
    def is_wheel(self) -> bool:
        return self.path.suffix == ".whl"

    @property
    def hashes(self) -> set[str | None]:
        """Its own, and that of what it was made from."""
        return {self.component["hashes"][0]["content"], self.facts.get("source-sha256")} - {None}


class OldWheelhouse:
    """Making one checks every file against the hashes that were written with it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        try:
            self._read()
        except FileNotFoundError as error:
            raise BuildError(
                f"{folder} is not a whole wheelhouse: {error.filename} is missing"
            ) from None
        except (ValueError, LookupError, TypeError, NotADirectoryError):
            raise BuildError(
                f"{folder} is not a wheelhouse as the builder wrote it: "
                f"its requirements.txt and {SBOM} cannot be read, or do not agree"
            ) from None

    def _read(self) -> None:
        text = (self.folder / "requirements.txt").read_text("utf-8-sig").replace("\\\n", " ")
        if text.startswith(ONLY_A_PIPELINE):
            raise BuildError(f"{self.folder} holds only a pipeline. Name the whole wheelhouse.")
        self.pythons = re.findall(r"3\.\d+", re.findall(r"^# For Python .*", text, re.M)[0])
        pythons_by_hash = {
            digest: re.findall(r'python_version == "(.*?)"', line) or self.pythons
            for line in text.splitlines()
            for digest in re.findall(r"--hash=sha256:(\w+)", line)
        }
        self._files: list[OldFile] = []
        self.tool_versions: dict[str, str] = {}
        self.bill = json.loads((self.folder / SBOM).read_bytes())
        for each in self.bill["components"]:
            name, version = canonicalize_name(each["name"]), each["version"]
            if each.get("scope") == "excluded":
                self.tool_versions[name] = version
                continue
            path, digest = self.folder / Path(each["bom-ref"]).name, each["hashes"][0]["content"]
            if sha256(path) != digest:
                raise BuildError(f"{path} has changed since that wheelhouse was built")
            version = version.removesuffix(f"+{NO_PYTORCH_LABEL}")
            self._files.append(OldFile(path, name, version, pythons_by_hash.pop(digest), each))
        if pythons_by_hash:
            raise ValueError("a file is in the requirements alone")

    def files(self, python: str) -> dict[str, OldFile]:
        """By the package's name. For a Python that it did not serve, there are none."""
        pinned = [each for each in self._files if python in each.pythons]
        # One version can have a wheel for each Python.
        ranks = {each.path: rank_of_file(each.path.name, python) for each in pinned}
        usable = [each for each in pinned if ranks[each.path] is not None]
        return {
            each.name: each for each in sorted(usable, key=lambda each: -(ranks[each.path] or 0))
        }

    def versions(self, python: str) -> dict[str, str]:
        """Those of another Python stand in where this one had none."""
        files = self.files(python).values() or self._files
        return {each.name: each.version for each in files}

    @property
    def app(self) -> Path | None:
        return self.folder / "app" if (self.folder / "app").is_dir() else None

    @property
    def has_transformers(self) -> bool:
        return any("changed" in each.facts for each in self._files)

    @property
    def left_for_mainframe(self) -> set[str]:
        return {each.name for each in self._files if not each.is_wheel}
