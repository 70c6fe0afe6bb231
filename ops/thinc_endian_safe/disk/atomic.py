"""Output that appears whole or not at all."""

import contextlib
import ctypes
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from . import paths
from .termination import unwinding_on_termination


@contextlib.contextmanager
def replacing(
    destination: Path, check: Callable[[Path], None] = lambda draft: None
) -> Iterator[Path]:
    """Yield a path to write a file or a folder to. On success it becomes `destination`.

    `check` reads the draft back, and raises ValueError if it is not whole. Some libraries do not
    report a write that fails.
    """
    name, destination = destination.name, paths.resolved(destination)
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"the folder {destination.parent} does not exist")
    # Beside the destination, because a rename is atomic only within one file system.
    staging = destination.parent / f".partial-{uuid.uuid4().hex}"
    with unwinding_on_termination() as defer_the_signal:
        try:
            staging.mkdir(0o700)
            draft = staging / (name or destination.name)
            yield draft
            for path in _tree(draft):
                _flush(path)
            try:
                check(draft)
            except ValueError as error:
                raise OSError(
                    f"{destination} was not replaced, because what was written did not read "
                    f"back whole. Is the disk full? ({error})"
                ) from error
            refuse_read_only(destination)
            defer_the_signal()
            _publish(draft, destination)
        finally:
            defer_the_signal()
            shutil.rmtree(staging, ignore_errors=True)


def refuse_read_only(destination: Path) -> None:
    """A rename needs no right to the old file, and root needs none at all. So we ask."""
    for path in _tree(destination) if destination.exists() else ():
        if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(f"{path} is read-only, so it is left alone")


def _tree(root: Path) -> list[Path]:
    return [root, *root.rglob("*")] if root.is_dir() else [root]


def _publish(draft: Path, destination: Path) -> None:
    if destination.exists() and destination.is_dir() == draft.is_dir():
        shutil.copymode(destination, draft)
    if destination.exists() and (destination.is_dir() or draft.is_dir()):
        _exchange(draft, destination)
    else:
        os.replace(draft, destination)


def is_replaceable(path: Path, start: bytes) -> bool:
    """Whether writing here would lose at most an earlier output, which begins with `start`.

    For use before long work: it raises now where `replacing` or the report would only at the end.
    """
    paths.check(path)
    if not path.is_file():
        return not path.exists()
    refuse_read_only(path)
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
