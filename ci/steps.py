"""How a task runs a program, runs tests, and keeps what it has built."""

import contextlib
import inspect
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from wheelhouse.common import BuildError, digest_of, locked, say, sha256

from . import CACHE, REPO

Word = str | Path
UV = Path(sys.executable).with_name("uv")
ENDIAN_SAFE = ("-m", "thinc_endian_safe")
_LEFT_OVER = (".pyc", ".so", ".egg-info", "/build/")


def run(*command: Word, cwd: Path = REPO, quiet: bool = False, **variables: Word) -> str:
    """With `quiet`, it returns what the program printed, and shows that only if it fails."""
    words = list(map(str, command))
    done = subprocess.run(
        words,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=quiet,
        text=True,
        errors="replace",
    )
    if done.returncode:
        printed = f"\n{done.stdout}{done.stderr}" if quiet else ""
        raise BuildError(f"exit code {done.returncode} from {shlex.join(words)}{printed}")
    return done.stdout or ""


def pytest(python: Path, *arguments: Word, hold_output: bool = False, **variables: Word) -> None:
    """Fails too if no test ran. pytest itself is content when it has skipped them all."""
    with scratch() as folder:
        command = python, "-m", "pytest", "-q", f"--junit-xml={folder}/results.xml", *arguments
        # Compiling the tests anew for each run is slow under emulation.
        variables = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": REPO / "tests", **variables}
        print(run(*command, cwd=REPO, quiet=hold_output, **variables), end="", flush=True)
        cases = (
            case
            for results in folder.iterdir()
            for case in ElementTree.parse(results).iter("testcase")
        )
        if not any(case.find("skipped") is None for case in cases):
            raise BuildError(f"no test ran with {python}")


def side_by_side(*jobs: Callable[[], object], at_once: int | None = None) -> None:
    """Every job runs to its end, even if another fails."""
    with ThreadPoolExecutor(at_once or os.cpu_count()) as pool:
        futures = [pool.submit(job) for job in jobs]
    if errors := [str(error) for future in futures if (error := future.exception())]:
        raise BuildError("\n".join(errors))


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def cached(name: Word, inputs: object, fill: Callable[[Path], object]) -> Path:
    """A folder in the cache, which `fill` makes anew if its code or the inputs have changed."""
    folder, key = CACHE / name, digest_of(inputs, inspect.getsource(fill))
    with locked(folder):
        stamp = folder / ".built"
        if not stamp.exists() or stamp.read_text() != key:
            say(f"Making {folder}")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.write_text(key)
    return folder


def files(*patterns: str) -> dict[str, str]:
    """The digest of each of the project's files that a pattern names, to be a cache's input."""
    found = {path for pattern in patterns for path in REPO.glob(pattern) if path.is_file()}
    names = sorted(str(path.relative_to(REPO)) for path in found)
    return {n: sha256(REPO / n) for n in names if not any(junk in n for junk in _LEFT_OVER)}


def need_debian(*packages: str) -> None:
    """Installs those that are missing."""
    if not shutil.which("dpkg-query"):
        raise BuildError(f"this task needs Debian, for {', '.join(packages)}")
    with locked(CACHE / "apt"):
        states = run("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n", quiet=True)
        if missing := [each for each in packages if f"{each} installed" not in states.split("\n")]:
            say(f"Installing {' '.join(missing)}")
            apt = [*["sudo"] * (os.geteuid() != 0), "env", "DEBIAN_FRONTEND=noninteractive"]
            run(*apt, "apt-get", "update", quiet=True)
            run(*apt, "apt-get", "install", "-y", "--no-install-recommends", *missing, quiet=True)
