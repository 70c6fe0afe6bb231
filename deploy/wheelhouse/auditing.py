"""Holds wheels to manylinux_2_28 with auditwheel."""

import os
import zipfile
from pathlib import Path

from packaging.utils import parse_wheel_filename

from .common import MANYLINUX, PLATFORM, TOOLS, BuildError, Command, run

# An ELF file's magic number, and its machine field for s390x.
_ELF, _S390 = b"\x7fELF", b"\x00\x16"


def is_for_s390x(head: bytes) -> bool:
    return head.startswith(_ELF) and head[18:20] == _S390


def compiled_files(wheel: Path) -> dict[str, bool]:
    """Whether each program and library in a wheel is for s390x, by name."""
    with zipfile.ZipFile(wheel) as archive:
        heads = {name: archive.open(name).read(20) for name in archive.namelist()}
    return {name: is_for_s390x(head) for name, head in heads.items() if head.startswith(_ELF)}


def repaired(wheel: Path, package: str, libraries: Path) -> Path:
    """The wheel, checked and tagged, with what it needs of `libraries`."""
    compiled = compiled_files(wheel)
    if wrong := [name for name, is_s390x in compiled.items() if not is_s390x]:
        raise BuildError(
            f"cannot build {package}: its build did not use the cross compiler for {wrong[0]}"
        )
    if compiled:
        # This tag says glibc and promises no version. Before Python 3.11 auditwheel cannot
        # otherwise tell, if a module calls nothing of it.
        wheel = _tagged(wheel, package, "manylinux_s390x")
        wheel = _with_its_libraries(wheel, package, libraries)
    if not wheel.name.endswith("-any.whl"):
        # auditwheel may find that an older glibc would do. We promise only what we build for.
        wheel = _tagged(wheel, package, PLATFORM)
    return wheel


def _tagged(wheel: Path, package: str, platform: str) -> Path:
    command: Command = [TOOLS / "wheel", "tags", "--platform-tag", platform, wheel]
    return wheel.with_name(run(command, f"cannot tag {package}").strip())


def _with_its_libraries(wheel: Path, package: str, libraries: Path) -> Path:
    out = wheel.with_name("repaired")
    failure = f"cannot build {package}: it needs more of the system than {PLATFORM} allows"
    # By name, auditwheel accepts only the platforms of the machine that it runs on.
    run(
        [TOOLS / "auditwheel", "repair", "--plat", "auto", "--wheel-dir", out, wheel],
        failure,
        env={"LD_LIBRARY_PATH": str(libraries), "PATH": f"{TOOLS}:{os.environ['PATH']}"},
    )
    (result,) = out.iterdir()
    if not {tag.platform for tag in parse_wheel_filename(result.name)[3]} & {*MANYLINUX}:
        raise BuildError(f"{failure}: auditwheel makes it {result.name}")
    return result
