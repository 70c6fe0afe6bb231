"""Makes spaCy's transformer plug-ins install without PyTorch. Only their metadata changes."""

import email
import re
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .common import TOOLS, BuildError, applies, cached, run, sha256
from .recipes import LEFT_OUT, recipe_for
from .resolving import Package

LABEL = "notorch"


def without_pytorch(wheel: Path, package: Package, python: str) -> Path:
    """The wheel itself, or a copy with a local version that asks for nothing in `LEFT_OUT`."""
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (
            each for each in archive.namelist() if re.fullmatch(r"[^/]+-info/METADATA", each)
        )
        metadata = email.message_from_string(archive.read(name).decode(errors="replace"))
    needs = map(Requirement, metadata.get_all("Requires-Dist", []))
    unmet = [each.name for each in needs if _is_left_out(each) and applies(each, python)]
    if not unmet:
        return wheel
    if not recipe_for(package.name, package.version).runs_without_pytorch:
        raise BuildError(f"{package} needs {' and '.join(unmet)}, which --transformers leaves out")
    inputs = sha256(wheel), LEFT_OUT, LABEL
    folder = cached(f"relabelled/{package.name}", inputs, lambda folder: _relabel(wheel, folder))
    return next(folder.glob("*.whl"))


def _is_left_out(requirement: Requirement) -> bool:
    return canonicalize_name(requirement.name) in LEFT_OUT


def _relabel(wheel: Path, folder: Path) -> None:
    failure = f"cannot relabel {wheel.name}"
    run([TOOLS / "wheel", "unpack", "--dest", folder / "unpacked", wheel], failure)
    (info,) = folder.glob("unpacked/*/*.dist-info")
    header, gap, description = (info / "METADATA").read_text("utf8").partition("\n\n")
    lines = []
    for line in header.splitlines():
        field, _, value = line.partition(": ")
        if field != "Requires-Dist" or not _is_left_out(Requirement(value)):
            lines.append(f"{line}+{LABEL}" if field == "Version" else line)
    (info / "METADATA").write_text("\n".join(lines) + gap + description, "utf8")
    info.rename(info.with_name(f"{info.stem}+{LABEL}.dist-info"))
    # With a fixed date, every build machine makes the same file.
    date = {"SOURCE_DATE_EPOCH": "315532800"}
    run([TOOLS / "wheel", "pack", "--dest-dir", folder, info.parent], failure, env=date)
