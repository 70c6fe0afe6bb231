"""Where things live, how a step is cached, and how a program is run."""

import contextlib
import fcntl
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

DEPLOY = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent
PLATFORM = "manylinux_2_28_s390x"
# The tags that a system of that platform accepts, best first.
MANYLINUX = [*(f"manylinux_2_{minor}_s390x" for minor in range(28, 16, -1)), "manylinux2014_s390x"]
PLATFORMS = [*MANYLINUX, "linux_s390x"]  # The last is for wheels that users have built.
PROJECT = "thinc-endian-safe"
SBOM = "sbom.cdx.json"
BUILT_FROM_SOURCE = "built from source"  # A file's origin there.
# What a requirement's marker is tested against, besides the version of Python.
_MARKERS = {
    "platform_machine": "s390x",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "extra": "",
}

Command = Sequence[str | Path]


class BuildError(Exception):
    """Its message is all that the user sees."""


def cache() -> Path:
    return Path(os.environ["ENDIAN_SAFE_CACHE"]).resolve() / "wheelhouse"


def holds(marker: Marker | None, python: str, **more: str | frozenset[str]) -> bool:
    target = {**_MARKERS, "python_version": python, "python_full_version": f"{python}.0", **more}
    return not marker or marker.evaluate(target)


def rank_of_file(name: str, python: str) -> int | None:
    """pip takes the lowest, and source last. None is for a wheel that does not fit."""
    accepted = _accepted_tags(python)
    if not name.endswith(".whl"):
        return len(accepted)
    fitting = parse_wheel_filename(name)[3] & accepted.keys()
    return min((accepted[tag] for tag in fitting), default=None)


@functools.cache
def _accepted_tags(python: str) -> dict[tags.Tag, int]:
    numbers, interpreter = tuple(map(int, python.split("."))), f"cp{python.replace('.', '')}"
    accepted = [
        *tags.cpython_tags(numbers, [interpreter], PLATFORMS),
        *tags.compatible_tags(numbers, interpreter, PLATFORMS),
    ]
    return {tag: rank for rank, tag in enumerate(dict.fromkeys(accepted))}


def printable(text: str) -> str:
    """Without the passwords in addresses, and with nothing that could steer a terminal."""
    text = re.sub(r"://(?:[^/\s]*:(?!\d+/)\S*|[^/\s]+)@", "://****@", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def digest_of(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:12]


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other threads and other runs of the builder out of this folder."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, inputs: object, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` has filled, now or in an earlier run with the same inputs."""
    folder = cache() / f"{name}-{digest_of(inputs)}"
    with locked(folder):
        if not (folder / ".finished").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / ".finished").touch()
    return folder


def run(
    command: Command,
    failure: str,
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> str:
    """What the program printed. If it fails, the error is `failure` and the end of its messages."""
    done = subprocess.run(
        list(map(str, command)),
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise BuildError(f"{failure}:\n{last_lines(done.stdout + done.stderr)}")
    return done.stdout


def last_lines(text: str, count: int = 25) -> str:
    return "\n".join(f"    {line[:300]}" for line in text.strip().splitlines()[-count:])


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)
