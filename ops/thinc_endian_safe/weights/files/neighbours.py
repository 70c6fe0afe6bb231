"""The files that a model's file may name: those in its own folder, or in its cache."""

import os
from pathlib import Path

from ...errors import UnreadableError


def named(folder: Path, name: str) -> Path:
    path = folder / name
    real = Path(os.path.realpath(path)) if "\0" not in name else Path()
    if not any(home in real.parents for home in _homes(folder)):
        raise UnreadableError(f"{name!r} lies outside the model's folder, so it is not read")
    if not real.is_file():
        raise UnreadableError(f"the file {name!r} is missing from {folder}")
    return path


def _homes(folder: Path) -> list[Path]:
    """Hugging Face's cache has links from REPOSITORY/snapshots/REVISION to REPOSITORY/blobs.

    Those may be links in turn, to the blobs that all its repositories share.
    """
    real = folder.resolve()
    repositories = [each.parent for each in real.parents if each.name == "snapshots"]
    caches = [each.parent for each in repositories if "--" in each.name]
    return [real, *(each / "blobs" for each in (*repositories, *caches))]
