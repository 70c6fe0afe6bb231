"""Makes the user's own s390x Python run under QEMU, for `--trial-python`."""

import os
import shutil
from pathlib import Path

from . import systems
from .auditing import is_for_s390x
from .common import BuildError, cached, run
from .systems import Interpreter

_VERSION = "import sys; print(*sys.version_info[:2], sep='.')"


def interpreter(path: Path) -> Interpreter:
    """One in an unpacked system runs on that system's libraries, and any other on Debian 12's."""
    path = Path(os.path.abspath(path))
    # The outermost, since lib is also in usr. This machine's own root is no s390x system.
    above = (each for each in path.parents[-2::-1] if os.path.lexists(each / "lib/ld64.so.1"))
    system = next(above, None)
    program = path.resolve()
    if not program.is_file():
        raise BuildError(f"{path} is not a file. Name the program itself, such as bin/python3.12")
    with program.open("rb") as file:
        if not is_for_s390x(file.read(20)):
            raise BuildError(f"{path} is not a program for s390x")
    root, emulator = _view_of(system) if system else systems.debian_12(), _emulator()
    failure = f"{path} does not start under emulation"
    version = run([emulator, "-L", root, program, "-I", "-c", _VERSION], failure).strip()
    return Interpreter(version, program, root, emulator, str(path))


def _view_of(system: Path) -> Path:
    """The system without the folders that must be this machine's. Nothing in it is changed."""
    names = sorted({path.name for path in system.iterdir()} - {*systems.HOSTS_FOLDERS})

    def fill(view: Path) -> None:
        for name in names:
            (view / name).symlink_to(system / name)

    return cached("systems/supplied", (system, names), fill)


def _emulator() -> Path:
    installed = shutil.which("qemu-s390x") or shutil.which("qemu-s390x-static")
    try:
        return systems.qemu()
    except (BuildError, FileNotFoundError):  # This machine is not Debian.
        if installed:
            return Path(installed)
        raise BuildError("--trial-python needs qemu-s390x on the path") from None
