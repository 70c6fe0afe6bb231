"""Output that appears whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """Yield a path to write a file or a folder to. On success it becomes `destination`."""
    destination = destination.resolve()
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"the folder {destination.parent} does not exist")
    # Beside the destination, because a rename is atomic only within one file system.
    staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=destination.parent))
    try:
        draft = staging / destination.name
        yield draft
        for path in (draft, *draft.rglob("*")) if draft.is_dir() else (draft,):
            _flush(path)
        if destination.exists():
            shutil.copymode(destination, draft)
        os.replace(draft, destination)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
