"""A file in memory, for compiled code that takes only a path. A container may have no /tmp."""

import contextlib
import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_DESCRIPTORS = Path("/proc/self/fd")
_CLOSE_ON_EXEC = 1


@contextlib.contextmanager
def file(contents: Any = b"") -> Iterator[Path]:
    with _open() as opened:
        opened.write(contents)
        opened.flush()
        del contents
        yield _DESCRIPTORS / str(opened.name) if sys.platform == "linux" else Path(opened.name)


def holds(path: Path) -> bool:
    return path.parent == _DESCRIPTORS


def _open() -> Any:
    if sys.platform != "linux":
        return tempfile.NamedTemporaryFile()
    # Pythons that are built to run on old systems, such as conda's, lack os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"endian-safe", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return open(descriptor, "wb")
