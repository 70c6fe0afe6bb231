"""Refuses paths that lead nowhere, or that no report could name."""

import errno
import os
from pathlib import Path


def refuse_link_loop(path: Path) -> None:
    """pathlib takes a loop for a missing file, or raises RuntimeError, by method and version."""
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise OSError(f"{path} leads into a loop of symbolic links") from None


def resolved(path: Path) -> Path:
    refuse_link_loop(path)
    return Path(os.path.realpath(path))


def check(path: Path) -> None:
    """For the commands, whose records and JSON hold names as UTF-8."""
    try:
        str(path).encode()
    except UnicodeEncodeError as error:
        up_to_the_fault = str(path)[: error.end] + str(path)[error.end :].partition(os.sep)[0]
        shown = os.fsencode(up_to_the_fault).decode(errors="backslashreplace")
        raise ValueError(f"the name {shown} is not UTF-8. Rename it.") from None
    refuse_link_loop(path)
