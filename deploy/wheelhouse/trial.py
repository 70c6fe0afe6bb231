"""Installs a wheelhouse into a clean environment on emulated s390x, as its users will."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from . import known_answers, pythons, resolving, sources, systems
from .common import BuildError, Command, last_lines, run, say, write_script
from .earlier import OldWheelhouse
from .options import Options
from .planning import Fate, Plan
from .recipes import recipe_for
from .systems import Interpreter

_WITHOUT_VECTORS = "qemu,vx=off,vxeh=off,vxeh2=off"
# The caller's own settings have no place in the trial.
_CLEAN = dict.fromkeys(
    ("PYTHONPATH", "THINC_ENDIAN_SAFE", "THINC_ENDIAN_SAFE_SKIP", "THINC_ENDIAN_SAFE_KERNEL"), ""
)
# The trial's Python clears this, and any other fails on it, so no test can pass on x86 by mistake.
_NO_OTHER_PYTHON = {"PYTHONHOME": "/this-program-is-not-installed-in-the-trial"}


@dataclass(frozen=True)
class Trial:
    python: str
    interpreter: Interpreter | None
    why_not: str  # If there is none.
    left: set[str]  # For the mainframe. There is no compiler here.
    test_command: str | None
    known_answers: Mapping[str, Callable[[], None]] = field(default_factory=dict)
    beneath: OldWheelhouse | None = None  # For a pipeline, what it is installed over.


def of_a_plan(asked: Options, plan: Plan) -> Trial:
    left = {step.release.name for step in plan.steps if step.fate is Fate.LEFT}
    usable = sorted(plan.stack.keys() - plan.stack.users_of(left))
    answers = {name: recipe_for(name, plan.stack[name].version).known_answer for name in usable}
    known = {name: answer for name, answer in answers.items() if answer}
    return replace(_prepared(asked, plan.python, left), known_answers=known)


def of_a_pipeline(asked: Options, old: OldWheelhouse, python: str) -> Trial:
    return replace(_prepared(asked, python, old.left_for_mainframe), beneath=old)


def _prepared(asked: Options, python: str, left: set[str]) -> Trial:
    """Before the long builds, since a test that cannot run is a reason to stop."""
    if not asked.with_trial:
        return Trial(python, None, "as you asked.", left, None)
    try:
        interpreter, why_not = asked.trial_pythons.get(python) or _fetch(python), ""
    except BuildError as error:
        interpreter, why_not = None, f"because {error}"
        if asked.test_command:
            raise BuildError(f"--test-command cannot run, {why_not}") from None
    venvs = asked.trials.iterdir() if asked.trials.exists() else ()
    if interpreter and any(each.name not in (*pythons.VERSIONS, ".gitignore") for each in venvs):
        raise BuildError(f"the trial goes into {asked.trials}, but that holds something else")
    return Trial(python, interpreter, why_not, left, asked.test_command)


def attempt_all(trials: list[Trial], wheelhouse: Path, folder: Path) -> list[str]:
    """Says of each whether it ran. If one fails, that is an error, and none is left in `folder`."""
    if any(each.interpreter for each in trials):
        shutil.rmtree(folder, ignore_errors=True)  # An earlier wheelhouse of this name is gone.
        folder.mkdir()
        (folder / ".gitignore").write_text("*\n")
    try:
        return [
            f"Python {each.python}: the trial {_attempt(each, wheelhouse, folder / each.python)}"
            for each in trials
        ]
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _attempt(trial: Trial, wheelhouse: Path, venv: Path) -> str:
    if not (interpreter := trial.interpreter):
        return f"was NOT RUN, {trial.why_not}"
    say(f"Trying the wheels with Python {trial.python} on emulated s390x")
    folders = [trial.beneath.folder, wheelhouse] if trial.beneath else [wheelhouse]
    python = _install(folders, interpreter, venv, trial.left)
    passed = f"passed on emulated s390x with {interpreter.name}"
    lines = [f"{passed}." if trial.beneath else f"{passed}, with {_kernels(python)}"]
    if trial.known_answers:
        _check_known_answers(python, trial.known_answers)
        lines.append(f"These gave their known answers: {', '.join(trial.known_answers)}.")
    if apps := [each / "app" for each in folders if (each / "app").is_dir()]:
        shutil.copytree(apps[-1], venv / "app")  # Whatever a test writes is not to be shipped.
    if trial.test_command:
        _test(trial.test_command, venv)
        lines.append("Your test command passed.")
    elif apps:
        lines.append("The application was NOT TESTED. Give --test-command to do that.")
    if trial.left:
        names = ", ".join(sorted(trial.left))
        lines.append(f"It ran without what is left for the mainframe: {names}.")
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


def _install(folders: list[Path], interpreter: Interpreter, venv: Path, left: set[str]) -> Path:
    version, python = interpreter.version, systems.make_venv(venv, interpreter)
    pip, site = python.with_name("pip"), venv / f"lib/python{version}/site-packages"
    shutil.unpack_archive(sources.fetch(resolving.newest_wheel(version, "pip")), site, "zip")
    write_script(pip, f'#!/bin/sh\nexec {shlex.quote(str(python))} -m pip "$@"\n')
    systems.byte_compile(pythons.find(version), site)
    run_pip: list[str | Path] = [pip, "--isolated", "--disable-pip-version-check"]
    options = ["--no-compile", "--no-index", "--no-deps", "--require-hashes", "--force-reinstall"]
    failure = f"the wheels do not install with Python {version} on emulated s390x"
    for folder in folders:
        entries = (
            (folder / "requirements.txt").read_text("utf-8-sig").replace("\\\n", "").split("\n")
        )
        wheels = (each for each in entries if each.partition("==")[0] not in left)
        (requirements := venv / "requirements.txt").write_text(
            "\n".join(each for each in wheels if not each.startswith("--find-links"))
        )
        run([*run_pip, "install", *options, "-f", folder, "-r", requirements], failure, env=_CLEAN)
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


def _check_known_answers(python: Path, answers: Mapping[str, Callable[[], None]]) -> None:
    for name, answer in answers.items():
        command: Command = [python, "-I", "-X", "faulthandler", known_answers.__file__]
        if (done := _run([*command, answer.__name__], python)).returncode:
            printed = last_lines(done.stderr)
            raise BuildError(f"{name} fails its known answer on emulated s390x:\n{printed}")


def _test(command: str, venv: Path) -> None:
    say("Running your test command")
    (venv / "app").mkdir(exist_ok=True)
    active = {"PATH": f"{venv / 'bin'}:{os.environ['PATH']}", "VIRTUAL_ENV": str(venv)}
    failure = "your test command fails on emulated s390x, so no folder is written"
    run(["sh", "-c", command], failure, env=_CLEAN | _NO_OTHER_PYTHON | active, cwd=venv / "app")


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
