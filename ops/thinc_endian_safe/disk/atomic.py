"""Output that appears whole or not at all."""

import contextlib
import ctypes
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """Yield a path to write a file or a folder to. On success it becomes `destination`."""
    name, destination = destination.name, destination.resolve()
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"the folder {destination.parent} does not exist")
    # Beside the destination, because a rename is atomic only within one file system.
    staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=destination.parent))
    try:
        draft = staging / (name or destination.name)
        yield draft
        for path in (draft, *draft.rglob("*")) if draft.is_dir() else (draft,):
            _flush(path)
        if destination.exists() and destination.is_dir() == draft.is_dir():
            shutil.copymode(destination, draft)
        if destination.exists() and (destination.is_dir() or draft.is_dir()):
            _exchange(draft, destination)
        else:
            os.replace(draft, destination)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def is_replaceable(path: Path, start: bytes) -> bool:
    """Whether writing here would lose nothing but an earlier output, which begins with `start`."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        return file.read(len(start)) in (start, b"")


def _exchange(draft: Path, destination: Path) -> None:
    """A rename cannot replace a folder that has files in it, but Linux can swap the two."""
    at_cwd, exchange = -100, 2
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    if rename and rename(at_cwd, bytes(draft), at_cwd, bytes(destination), exchange) == 0:
        return
    # Otherwise a kill between these two leaves the old one whole, beside its place.
    aside = destination.with_name(f"{destination.name}{draft.parent.name}.old")
    destination.rename(aside)
    try:
        draft.rename(destination)
    except OSError:
        aside.rename(destination)
        raise
    aside.rename(draft)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
