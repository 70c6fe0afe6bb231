"""Takes the time and the place of a build out of its files, so that two builds are equal."""

import gzip
import os
import re
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from .common import TOOLS, cache, run

NOWHERE = "/nonexistent"  # What a wheel says in place of a folder of the build machine.
_1980 = 315532800  # The earliest time that a zip file can hold.
ENVIRONMENT = {"SOURCE_DATE_EPOCH": str(_1980), "PYTHONHASHSEED": "0"}
_CYTHONS_COMMENT = re.compile(rb"/\* BEGIN: Cython Metadata.*?END: Cython Metadata \*/", re.DOTALL)


def repack_wheel(wheel: Path, folder: Path, edit: Callable[[Path], None]) -> None:
    """Writes the wheel into `folder`, after `edit` has had its unpacked files."""
    failure = f"cannot repack {wheel.name}"
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as scratch:
        run([TOOLS / "wheel", "unpack", "--dest", scratch, wheel], failure)
        (top,) = Path(scratch).iterdir()
        edit(top)
        for path in top.rglob("*"):
            path.chmod(_plain_mode(path.stat().st_mode))
        run([TOOLS / "wheel", "pack", "--dest-dir", folder, top], failure, env=ENVIRONMENT)


def forget_folders(top: Path, work: Path) -> None:
    """NumPy and SciPy describe their build in a module, and Cython in a comment of its C."""
    for path in (*top.rglob("*.c"), *top.rglob("*.cpp")):
        path.write_bytes(_CYTHONS_COMMENT.sub(b"", path.read_bytes()))
    for path in top.rglob("__config__.py"):
        text = path.read_bytes()
        for folder in map(os.fsencode, (work, cache())):
            for spelling in folder, folder.replace(b" ", rb"\ "):  # The second is pkg-config's.
                text = text.replace(spelling, NOWHERE.encode())
        path.write_bytes(text)


def repack_sdist(sdist: Path, to: Path) -> None:
    with (
        tarfile.open(sdist) as old,
        gzip.GzipFile(to, "wb", mtime=_1980) as zipped,
        tarfile.open(fileobj=zipped, mode="w") as new,
    ):
        for member in sorted(old, key=lambda member: member.name):
            plain = tarfile.TarInfo(member.name)
            plain.type, plain.linkname, plain.size = member.type, member.linkname, member.size
            plain.mode, plain.mtime = _plain_mode(member.mode), _1980
            new.addfile(plain, old.extractfile(member) if member.isfile() else None)


def _plain_mode(mode: int) -> int:
    """Whatever the user's umask was."""
    return 0o755 if mode & 0o100 else 0o644
