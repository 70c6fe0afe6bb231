"""Installs a wheelhouse into a clean environment on emulated s390x, as its users will."""

import shutil
from pathlib import Path

from . import pythons, resolving, systems
from .common import BuildError, cache, locked, run, say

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
    if missing := [name for name in ("qemu-s390x", *system.programs) if not shutil.which(name)]:
        return f"NOT RUN, because this machine lacks {' and '.join(missing)}."
    try:
        root = system.unpack()
    except BuildError as error:
        return f"NOT RUN, because {error}"
    venv = cache() / "trials" / version
    with locked(venv):
        say(f"Trying the wheels with Python {version} on emulated s390x")
        python = _install(wheelhouse, version, root, venv)
        kernels = [_check(python, cpu) for cpu in ("qemu", _WITHOUT_VECTORS)]
    return (
        f"passed on emulated s390x with {system.name}, with the {' and '.join(kernels)} kernels.\n"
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


def _check(python: Path, cpu: str) -> str:
    """The kernel set that passed."""
    command: list[str | Path] = [python, python.with_name("endian-safe"), "check"]
    failure = f"`endian-safe check` fails on emulated s390x, with QEMU_CPU={cpu}"
    lines = run(command, failure, env=_CLEAN | {"QEMU_CPU": cpu}).splitlines()
    return next(line.split()[1] for line in lines if line.startswith("Kernel"))
