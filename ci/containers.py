"""Builds and runs a wheelhouse's image for s390x with buildah, on a base that is made here.

The base is Debian 14. Its `microdnf` is a stand-in, which takes RHEL's names for Debian's files.
For Python 3.11 it is Debian 12, which has Python already, and can install nothing.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from wheelhouse import pythons, systems
from wheelhouse.common import BuildError, write_script

from . import REPO, emulation
from .steps import Word, cached, need_debian, run

PYTHON = "3.14"
_DEBIAN_PACKAGES = {
    f"python{PYTHON}": (f"python{PYTHON}-venv", "libgcc-s1", "libstdc++6"),
    "libgcc": (),
    "libstdc++": (),
    "libxml2": (),
    "libxslt": ("libxslt1.1",),
    f"python{PYTHON}-devel": (f"libpython{PYTHON}-dev",),
    "gcc": ("gcc", "libc6-dev"),
    "gcc-c++": (),
    "make": (),
    "libxml2-devel": (),
    "libxslt-devel": ("libxslt1-dev", "pkgconf", "zlib1g-dev"),
}
_MICRODNF = """#!/bin/sh -e
[ "$1" = install ] || exit 0
shift
for name; do
    case $name in -*) ;; *) cp --archive --update=none "/repository/$name/." / ;; esac
done
"""


def _repository() -> Path:
    """A folder of files for each of RHEL's names. An empty one comes with another."""

    def fill(folder: Path) -> None:
        for name, packages in _DEBIAN_PACKAGES.items():
            (folder / name).mkdir()
            if packages:
                run("cp", "-al", systems.debian_14(packages) / "usr", folder / name)
        systems.byte_compile(
            pythons.find(PYTHON), folder / f"python{PYTHON}/usr/lib/python{PYTHON}"
        )

    return cached("containers/repository", _DEBIAN_PACKAGES, fill)


def _base(python: str) -> Path:
    def fill(folder: Path) -> None:
        root, programs = folder / "root", ("dash", "coreutils")
        if python == PYTHON:
            shutil.copytree(systems.debian_14(programs), root, symlinks=True)
            (root / "bin").symlink_to("usr/bin")
            write_script(root / "usr/bin/microdnf", _MICRODNF)
        else:
            shutil.copytree(systems.debian_12("python3-venv", *programs), root, symlinks=True)
            systems.byte_compile(pythons.find(python), root / f"usr/lib/python{python}")
            write_script(root / "usr/bin/microdnf", "#!/bin/sh\n")
        (root / "tmp").mkdir()
        (root / "tmp").chmod(0o1777)
        # Debian's pip does not start without these, even where it fetches nothing.
        shutil.copytree("/etc/ssl/certs", root / "etc/ssl/certs", dirs_exist_ok=True)
        # Byte code is slow to make under emulation, so this machine's Python makes it afterwards.
        (root / "etc/pip.conf").write_text("[install]\ncompile = no\n")
        (folder / "Containerfile").write_text("FROM scratch\nCOPY root /\n")

    return cached(f"containers/base-{python}", _MICRODNF, fill)


def build(folder: Path, python: str, *builds: Sequence[Word]) -> None:
    """With no network. Each build is its arguments, and the last must tag its image `image`.

    It leaves `folder/run`, which runs its arguments in that image.
    """
    if os.geteuid():
        raise BuildError("building an image needs root, to give it more than one user")
    need_debian("buildah")
    buildah: list[Word] = [sys.executable, REPO / "ci/with_s390x_programs.py", emulation.qemu()]
    buildah += ["buildah", f"--root={folder}/storage", f"--runroot={folder}/state"]
    buildah += ["--storage-driver=vfs"]
    bud = "unshare", "--net", *buildah, "bud", "--isolation=chroot", "--arch=s390x", "--pull-never"
    run(*bud, "--tag=base", _base(python))
    repository = [f"--volume={_repository()}:/repository:ro"] if python == PYTHON else []
    for arguments in builds:
        run(*bud, *repository, "--build-arg=BASE=localhost/base", *arguments)
    run(*buildah, "from", "--name=container", "--arch=s390x", "--pull-never", "localhost/image")
    (folder / "root").symlink_to(run(*buildah, "mount", "container", quiet=True).strip())
    systems.byte_compile(pythons.find(python), folder / "root/opt/spacy/lib")
    command = shlex.join(map(str, [*buildah, "run", "--isolation=chroot", "container", "--"]))
    write_script(folder / "run", f'#!/bin/sh\nexec {command} "$@"\n')
