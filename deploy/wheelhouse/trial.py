"""Installs a wheelhouse into a clean environment on emulated s390x, as its users will."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from packaging.utils import canonicalize_name

from . import known_answers, pythons, resolving, sources, systems
from .common import BuildError, Command, cache, last_lines, locked, run, say
from .planning import Fate, Plan
from .recipes import recipe_for
from .systems import Interpreter

_WITHOUT_VECTORS = "qemu,vx=off,vxeh=off,vxeh2=off"
# The caller's own settings have no place in the trial.
_CLEAN = dict.fromkeys(
    ("PYTHONPATH", "THINC_ENDIAN_SAFE", "THINC_ENDIAN_SAFE_SKIP", "THINC_ENDIAN_SAFE_KERNEL"), ""
)


def attempt(wheelhouse: Path, plan: Plan, supplied: Interpreter | None) -> str:
    """A sentence on whether it ran. Raises BuildError if it ran and failed."""
    try:
        interpreter = supplied or _fetch(plan.python)
    except BuildError as error:
        return f"NOT RUN, because {error}"
    left = {step.release.name for step in plan.steps if step.fate is Fate.LEFT}
    venv = cache() / "trials" / plan.python
    with locked(venv):
        say(f"Trying the wheels with Python {plan.python} on emulated s390x")
        python = _install(wheelhouse, interpreter, venv, left)
        lines = [f"passed on emulated s390x with {interpreter.name}, with {_kernels(python)}"]
        if answered := _known_answers(python, plan, left):
            lines.append(f"These gave their known answers: {', '.join(answered)}.")
    if left:
        lines.append(f"It ran without what is left for the mainframe: {', '.join(sorted(left))}.")
    return "\n  ".join([*lines, f"To try your own code there, run {python}"])


def _fetch(version: str) -> Interpreter:
    if version not in systems.SYSTEMS:
        raise BuildError(f"we have no s390x Python {version}. Give one with --trial-python.")
    system = systems.SYSTEMS[version]
    if missing := [name for name in system.programs if not shutil.which(name)]:
        raise BuildError(f"this machine lacks {' and '.join(missing)}.")
    interpreter = system.interpreter(version)
    systems.byte_compile(pythons.find(version), interpreter.root / f"usr/lib/python{version}")
    return interpreter


def _install(wheelhouse: Path, interpreter: Interpreter, venv: Path, left: set[str]) -> Path:
    shutil.rmtree(venv, ignore_errors=True)
    version, python = interpreter.version, systems.make_venv(venv, interpreter)
    # pip stays outside the environment, where no package can depend on it by accident.
    pip = venv / "installer"
    shutil.unpack_archive(sources.fetch(resolving.newest_wheel(version, "pip")), pip, "zip")
    systems.byte_compile(pythons.find(version), pip)
    run_pip: list[str | Path] = [python, pip / "pip", "--isolated", "--disable-pip-version-check"]
    options = ["--no-compile", "--no-index", "--no-deps", "--require-hashes", f"-f{wheelhouse}"]
    requirements = wheelhouse / "requirements.txt"
    if left:  # There is no compiler here.
        entries = requirements.read_text().replace("\\\n", "").splitlines()
        wheels = (each for each in entries if each.partition("==")[0] not in left)
        (requirements := venv / "requirements.txt").write_text(
            "\n".join(each for each in wheels if not each.startswith("--find-links"))
        )
    failure = f"the wheels do not install with Python {version} on emulated s390x"
    run([*run_pip, "install", *options, "-r", requirements], failure, env=_CLEAN)
    checked = _run([*run_pip, "check"], python)
    complaints = (checked.stdout + checked.stderr).splitlines() or ["pip check failed"]
    if checked.returncode and not all(_is_missing(each, left) for each in complaints):
        raise BuildError(f"{failure}:\n{last_lines(checked.stdout + checked.stderr)}")
    systems.byte_compile(pythons.find(version), venv / "lib")
    return python


def _is_missing(complaint: str, left: set[str]) -> bool:
    missing = re.search(r"requires (\S+), which is not installed", complaint)
    return bool(missing and canonicalize_name(missing[1]) in left)


def _run(command: Command, python: Path, cpu: str = "qemu") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=os.environ | _CLEAN | {"QEMU_CPU": cpu},
        cwd=python.parent,  # For any core file.
        capture_output=True,
        text=True,
        errors="replace",
    )


def _known_answers(python: Path, plan: Plan, left: set[str]) -> list[str]:
    """The packages that have one, and could run it."""
    lacking, answered = plan.stack.users_of(left), []
    for name, release in plan.stack.items():
        answer = recipe_for(name, release.version).known_answer
        if answer and name not in lacking:
            command: Command = [python, "-I", "-X", "faulthandler", known_answers.__file__]
            if (done := _run([*command, answer.__name__], python)).returncode:
                printed = last_lines(done.stderr)
                raise BuildError(f"{name} fails its known answer on emulated s390x:\n{printed}")
            answered.append(name)
    return answered


def _kernels(python: Path) -> str:
    kernel, _ = _check(python, "qemu")
    if _run([python, "-c", "pass"], python, _WITHOUT_VECTORS).returncode:
        return f"the {kernel} kernels."  # The system itself needs vectors.
    fallback, crashed_in = _check(python, _WITHOUT_VECTORS)
    if crashed_in:
        needs = f"It needs a z13 or later: without vectors, {crashed_in} crashes."
        return f"the {kernel} kernels.\n  {needs}"
    return f"the {kernel} and {fallback} kernels."


def _check(python: Path, cpu: str) -> tuple[str, str]:
    """The kernel set that passed, or else the package that cannot do without vectors."""
    command: Command = [python, "-X", "faulthandler", python.with_name("endian-safe"), "check"]
    done = _run(command, python, cpu)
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
