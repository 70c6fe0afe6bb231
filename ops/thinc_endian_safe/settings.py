"""The environment variables. They are read when needed, so child processes inherit them."""

import os
import sys

MODE = "THINC_ENDIAN_SAFE"
SKIP = "THINC_ENDIAN_SAFE_SKIP"
KERNEL = "THINC_ENDIAN_SAFE_KERNEL"
THREADS = "THINC_ENDIAN_SAFE_THREADS"


def _read(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


def mode() -> str:
    value = _read(MODE) or "auto"
    if value not in ("auto", "on", "off"):
        raise ValueError(f"{MODE} must be auto, on or off, not {os.environ[MODE]!r}")
    return value


def backend_selected() -> bool:
    """Whether the backend is Thinc's default on this host."""
    return mode() == "on" or (mode() == "auto" and sys.byteorder == "big")


def skipped_hooks() -> set[str]:
    return set(_read(SKIP).replace(",", " ").split())


def forced_kernel() -> str:
    return _read(KERNEL)


def threads() -> int:
    try:
        return int(_read(THREADS) or 1)
    except ValueError:
        raise ValueError(f"{THREADS} must be a whole number, not {os.environ[THREADS]!r}") from None
