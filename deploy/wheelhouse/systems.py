"""s390x systems to run under QEMU: packages unpacked into a folder. Nothing here needs root."""

import json
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .common import BuildError, cached, run, say, write_script

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


# QEMU would show the guest these in place of this machine's.
HOSTS_FOLDERS = ("dev", "home", "proc", "root", "run", "sys", "tmp", "var")


class Interpreter(NamedTuple):
    version: str
    program: Path
    root: Path  # Where its libraries are looked for.
    emulator: Path
    name: str = ""  # Completes "on emulated s390x with ...".


class System(NamedTuple):
    name: str
    programs: tuple[str, ...]  # What this machine needs to unpack it.
    unpack: Callable[[], Path]

    def interpreter(self, version: str) -> Interpreter:
        return interpreter_in(self.unpack(), version)._replace(name=self.name)


def interpreter_in(root: Path, version: str) -> Interpreter:
    return Interpreter(version, root / f"usr/bin/python{version}", root, qemu())


def qemu(machine: str = "s390x") -> Path:
    """Debian 13's QEMU 10, a static program whose default s390x is a z15.

    Debian 12's QEMU hides the VXE2 facility, which NumPy uses on every current mainframe.
    """

    def fill(root: Path) -> None:
        say("Unpacking QEMU")
        ours = run(["dpkg", "--print-architecture"], "cannot tell this machine's kind").strip()
        _unpack(root, "trixie", ["download", "qemu-user"], ours)

    return cached("systems/qemu-10", platform.machine(), fill) / f"usr/bin/qemu-{machine}"


def debian_12(*packages: str) -> Path:
    """Python 3.11, and whichever other packages are named."""
    packages = ("python3", "libgcc-s1", "libstdc++6", *packages)

    def fill(root: Path) -> None:
        say("Unpacking Debian 12 for s390x")
        _unpack(root, "bookworm", ["install", "--download-only", *packages])
        _finish(root)

    return cached("systems/debian-12", packages, fill)


def debian_14(packages: tuple[str, ...] = ("python3.14", "libgcc-s1", "libstdc++6")) -> Path:
    """Until this release is stable, its packages change from day to day."""

    def fill(root: Path) -> None:
        say("Unpacking Debian 14 for s390x")
        _unpack(root, "forky", ["install", "--download-only", *packages])
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        _finish(root)

    return cached("systems/debian-14", packages, fill)


def glibc_2_39() -> Path:
    """Debian 13's Python 3.13 on Red Hat's glibc, which conda-forge packages."""
    python = ["python3.13-minimal", "libpython3.13-minimal", "libpython3.13-stdlib"]
    libraries = ["libbz2-1.0", "libexpat1", "libffi8", "libgcc-s1", "liblzma5", "libsqlite3-0"]
    libraries += ["libssl3", "libstdc++6", "libuuid1", "zlib1g"]

    def fill(root: Path) -> None:
        say("Unpacking Python 3.13 and glibc 2.39 for s390x")
        with tempfile.TemporaryDirectory() as folder:
            # By address, because what it depends on is for compilers, and is not always there.
            failure, package = "glibc 2.39 cannot be fetched", "sysroot_linux-s390x=2.39"
            found = run(["micromamba", "search", "--json", "-c", "conda-forge", package], failure)
            if not (builds := json.loads(found)["result"]["pkgs"]):
                raise BuildError(f"{failure}: conda-forge has no {package}")
            run(["micromamba", "create", "-y", "-p", f"{folder}/env", builds[0]["url"]], failure)
            glibc = next(Path(folder).glob("env/*/sysroot/lib64"))
            shutil.copytree(glibc, root / "lib64", symlinks=True)
        _unpack(root, "trixie", ["download", *python])
        _unpack(root, "bookworm", ["download", *libraries])
        # This C library looks only in lib64.
        for library in [*root.glob("**/s390x-linux-gnu/*.so*"), root / "lib64/ld64.so.1"]:
            for link in (root / "lib64" / library.name, root / "lib" / library.name):
                if not link.exists():
                    link.symlink_to(library)
        _finish(root)

    return cached("systems/glibc-2.39", (python, libraries), fill)


# Neither Debian nor conda-forge has the other versions for s390x. Users can supply those.
SYSTEMS = {
    "3.11": System("Debian 12", ("apt-get", "dpkg-deb"), debian_12),
    "3.13": System("glibc 2.39", ("apt-get", "dpkg-deb", "micromamba"), glibc_2_39),
    "3.14": System("Debian 14", ("apt-get", "dpkg-deb"), debian_14),
}


def _mirror() -> str:
    """The one that this machine's apt uses."""
    command = ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    for line in run(command, "cannot read apt's sources").splitlines():
        release, _, address = line.partition(" ")
        if release in ("bookworm", "trixie", "stable", "oldstable"):
            return address
    raise BuildError("this machine's apt has no Debian mirror to fetch an s390x system from")


def _unpack(root: Path, release: str, action: list[str], architecture: str = "s390x") -> None:
    """Runs an apt-get of our own, which shares no state with this machine's."""
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        for folder in ("lists/partial", "archives/partial"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"deb [signed-by={_KEYRING}] {_mirror()} {release} main"
        )
        settings = {
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Etc::sourcelist": state / "sources.list",
            "Dir::Etc::sourceparts": "-",
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
        }
        apt = ["apt-get", "--yes", *(f"-o{key}={value}" for key, value in settings.items())]
        for step in (["update", "--error-on=any"], action):
            failure = f"cannot fetch Debian {release} for {architecture}"
            run([*apt, *step], failure, cwd=state / "archives")
        for package in sorted(state.glob("archives/*.deb")):
            run(["dpkg-deb", "--extract", package, root], f"cannot unpack {package.name}")


def _finish(root: Path) -> None:
    """Does what the packages' own scripts would have."""
    for name in HOSTS_FOLDERS:
        shutil.rmtree(root / name, ignore_errors=True)
    for openblas in root.glob("usr/lib/*/openblas-pthread/lib*.so.?"):
        (openblas.parents[1] / openblas.name).symlink_to(openblas)
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():
            inside = target if root in target.parents else root / target.relative_to("/")
            link.unlink()
            link.symlink_to(os.path.relpath(inside, link.parent))


def make_venv(venv: Path, of: Interpreter, with_system_packages: bool = False) -> Path:
    """An environment whose `bin/python`, which is returned, runs under QEMU."""
    (venv / f"lib/python{of.version}/site-packages").mkdir(parents=True, exist_ok=True)
    (venv / "bin").mkdir(exist_ok=True)
    (venv / "lib64").symlink_to("lib")  # Red Hat's Python puts compiled packages there.
    (venv / "pyvenv.cfg").write_text(
        f"home = {of.program.parent}\ninclude-system-site-packages = {with_system_packages}\n"
    )
    for name in ("python3", f"python{of.version}"):
        (venv / "bin" / name).symlink_to("python")
    return write_launcher(venv / "bin/python", of)


def write_launcher(python: Path, of: Interpreter) -> Path:
    # -0 makes sys.executable this script, so that subprocesses are emulated too.
    command = [of.emulator, "-L", of.root, "-0", python, of.program]
    write_script(
        python, f'#!/bin/sh\nunset PYTHONHOME\nexec {shlex.join(map(str, command))} "$@"\n'
    )
    return python


def byte_compile(host_python: Path, *folders: Path) -> None:
    """Byte code is portable, and compiling it under emulation is slow."""
    # Some packages ship files that do not compile, and are never imported.
    subprocess.run([host_python, "-m", "compileall", "-qq", "-j0", *folders], capture_output=True)
