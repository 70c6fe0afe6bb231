"""Makes spaCy's transformer plug-ins install without PyTorch. Only their metadata changes."""

from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .common import TOOLS, BuildError, cached, run, sha256
from .recipes import LEFT_OUT, NO_PYTORCH_LABEL, recipe_for
from .sources import Package, always_needed


def without_pytorch(wheel: Path, package: Package, python: str) -> Path:
    """The wheel itself, or a copy with a local version that asks for nothing in `LEFT_OUT`."""
    if not must_change(wheel, package, python):
        return wheel
    inputs = sha256(wheel), LEFT_OUT, NO_PYTORCH_LABEL
    folder = cached(f"relabelled/{package.name}", inputs, lambda folder: _relabel(wheel, folder))
    return next(folder.glob("*.whl"))


def must_change(wheel: Path, package: Package, python: str) -> bool:
    """Raises BuildError if it cannot do without what it asks for."""
    unmet = sorted(always_needed(wheel, python) & {*LEFT_OUT})
    if unmet and not recipe_for(package.name, package.version).runs_without_pytorch:
        raise BuildError(f"{package} needs {' and '.join(unmet)}, which --transformers leaves out")
    return bool(unmet)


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
            lines.append(f"{line}+{NO_PYTORCH_LABEL}" if field == "Version" else line)
    (info / "METADATA").write_text("\n".join(lines) + gap + description, "utf8")
    info.rename(info.with_name(f"{info.stem}+{NO_PYTORCH_LABEL}.dist-info"))
    # With a fixed date, every build machine makes the same file.
    date = {"SOURCE_DATE_EPOCH": "315532800"}
    run([TOOLS / "wheel", "pack", "--dest-dir", folder, info.parent], failure, env=date)
