"""Makes spaCy's transformer plug-ins install without PyTorch. Only their metadata changes."""

from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import repeatable
from .common import BuildError, cached, sha256
from .recipes import LEFT_OUT, NO_PYTORCH_LABEL, recipe_for
from .sources import Package, needs


def without_pytorch(wheel: Path, package: Package, python: str) -> Path:
    """The wheel itself, or a copy with a local version that asks for nothing in `LEFT_OUT`."""
    if not must_change(wheel, package, python):
        return wheel
    inputs = sha256(wheel), LEFT_OUT, NO_PYTORCH_LABEL
    relabel = partial(repeatable.repack_wheel, wheel, edit=_relabel)
    folder = cached(f"relabelled/{package.name}", inputs, relabel)
    return next(folder.glob("*.whl"))


def must_change(wheel: Path, package: Package, python: str) -> bool:
    """Raises BuildError if it cannot do without what it asks for."""
    unmet = sorted(needs(wheel, python).keys() & {*LEFT_OUT})
    if unmet and not recipe_for(package.name, package.version).runs_without_pytorch:
        raise BuildError(f"{package} needs {' and '.join(unmet)}, which --transformers leaves out")
    return bool(unmet)


def _is_left_out(requirement: Requirement) -> bool:
    return canonicalize_name(requirement.name) in LEFT_OUT


def _relabel(top: Path) -> None:
    (info,) = top.glob("*.dist-info")
    header, gap, description = (info / "METADATA").read_text("utf8").partition("\n\n")
    lines = []
    for line in header.splitlines():
        field, _, value = line.partition(": ")
        if field != "Requires-Dist" or not _is_left_out(Requirement(value)):
            lines.append(f"{line}+{NO_PYTORCH_LABEL}" if field == "Version" else line)
    (info / "METADATA").write_text("\n".join(lines) + gap + description, "utf8")
    info.rename(info.with_name(f"{info.stem}+{NO_PYTORCH_LABEL}.dist-info"))
