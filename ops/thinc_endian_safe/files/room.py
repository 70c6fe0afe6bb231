"""Refuses a file that would not fit in memory, before the system ends the process for it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_CONTAINERS_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def _memory() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINERS_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # There is none, or it says "max".
            limits.append(int(Path(path).read_text()))
    return min(limits)


def claim(path: Path, copies: int = 2) -> None:
    """Reading takes the file's bytes, and as much again for what they hold."""
    if copies * path.stat().st_size > _memory():
        raise MemoryError


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise ValueError(
            f"{path} has {path.stat().st_size:,} bytes, and is too large for the memory here. "
            "Use a machine with more, or leave the file out."
        ) from None
