"""Installs a wheelhouse into a clean environment on emulated s390x, as its users will."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from . import pythons, resolving, systems
from .common import BuildError, cache, last_lines, locked, run, say

_WITHOUT_VECTORS = "qemu,vx=off,vxeh=off,vxeh2=off"
# The caller's own settings have no place in the trial.
_CLEAN = dict.fromkeys(
    ("PYTHONPATH", "THINC_ENDIAN_SAFE", "THINC_ENDIAN_SAFE_SKIP", "THINC_ENDIAN_SAFE_KERNEL"), ""
)


def attempt(wheelhouse: Path, version: str) -> str:
    """A sentence on whether it ran. Raises BuildError if it ran and failed."""
    system = systems.SYSTEMS.get(version)
    if system is None:
        return f"NOT RUN, because there is no s390x Python {version} to fetch."
    if missing := [name for name in system.programs if not shutil.which(name)]:
        return f"NOT RUN, because this machine lacks {' and '.join(missing)}."
    try:
        systems.qemu()
        root = system.unpack()
    except BuildError as error:
        return f"NOT RUN, because {error}"
    venv = cache() / "trials" / version
    with locked(venv):
        say(f"Trying the wheels with Python {version} on emulated s390x")
        python = _install(wheelhouse, version, root, venv)
        kernel, _ = _check(python, "qemu")
        outcome = f"the {kernel} kernels."
        if not system.needs_vectors:
            fallback, crashed_in = _check(python, _WITHOUT_VECTORS)
            if crashed_in:
                outcome += f"\n  It needs a z13 or later: without vectors, {crashed_in} crashes."
            else:
                outcome = f"the {kernel} and {fallback} kernels."
    return (
        f"passed on emulated s390x with {system.name}, with {outcome}\n"
        f"  To try your own code there, run {python}"
    )


def _install(wheelhouse: Path, version: str, root: Path, venv: Path) -> Path:
    shutil.rmtree(venv, ignore_errors=True)
    host_python, python = pythons.find(version), systems.make_venv(venv, root, version)
    # pip stays outside the environment, where no package can depend on it by accident.
    pip = venv / "installer"
    shutil.unpack_archive(
        resolving.fetch(resolving.resolve_one(version, host_python, "pip")), pip, "zip"
    )
    systems.byte_compile(host_python, pip, root / f"usr/lib/python{version}")
    run_pip: list[str | Path] = [python, pip / "pip", "--isolated", "--disable-pip-version-check"]
    options = ["--no-compile", "--no-index", "--require-hashes", "--find-links", str(wheelhouse)]
    failure = f"the wheels do not install with Python {version} on emulated s390x"
    run([*run_pip, "install", *options, "-r", wheelhouse / "requirements.txt"], failure, env=_CLEAN)
    run([*run_pip, "check"], failure, env=_CLEAN)
    systems.byte_compile(host_python, venv / "lib")
    return python


def _check(python: Path, cpu: str) -> tuple[str, str]:
    """The kernel set that passed, or else the package that cannot do without vectors."""
    done = subprocess.run(
        [python, "-X", "faulthandler", python.with_name("endian-safe"), "check"],
        env=os.environ | _CLEAN | {"QEMU_CPU": cpu},
        cwd=python.parent,  # For any core file.
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode == 0 and (kernel := re.search(r"^Kernel +(\w+)", done.stdout, re.M)):
        return kernel[1], ""
    # Many wheels on PyPI are built for z13. That need not stop anyone who has one.
    crash = re.search(r"Fatal Python error.*?site-packages/(\w+)", done.stderr, re.S)
    if cpu == _WITHOUT_VECTORS and crash:
        return "", crash[1]
    raise BuildError(
        f"`endian-safe check` fails on emulated s390x, with QEMU_CPU={cpu}:\n"
        + last_lines(done.stderr + done.stdout)
    )
