"""Notices when upstream has changed logic that we replace, or a format that we rely on.

`fingerprints.json` holds the fingerprint of that logic in each release that we have read, and a
digest of each whole file, which spares most imports the parsing.
The task `fingerprints` adds a release to it.
"""

import functools
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import fingerprints, sources

# For each of upstream's files, the names of the definitions in it, with spaces between them.
Logic = Mapping[str, str]

TABLE = Path(__file__).parents[1] / "fingerprints.json"

_warned_of: set[str] = set()


def changed(logic: Logic) -> list[str]:
    """The definitions that are not as we know them, each as `name in path`."""
    return [name for path, names in logic.items() for name in _changed_in(path, names)]


def warn_once(who: str, changes: list[str]) -> None:
    if new := [change for change in changes if change not in _warned_of]:
        _warned_of.update(new)
        warnings.warn(
            f"thinc-endian-safe's {who} was written for another version of {', '.join(new)}. "
            "Results or files may differ from this version's own. Upgrade thinc-endian-safe, or "
            "go back to a release that it knows, and run `endian-safe check`.",
            RuntimeWarning,
            stacklevel=2,
        )


@functools.cache
def _table() -> dict[str, Any]:
    return json.loads(TABLE.read_bytes())


@functools.cache
def _changed_in(path: str, names: str) -> list[str]:
    try:
        source = sources.installed(path)
    except OSError:
        # Slimmed images drop source files. Then only the version can vouch for them.
        source = ""
        if _is_a_known_release(path.partition("/")[0]):
            return []
    known = _table()["fingerprints"].get(path, {})
    is_as_released = fingerprints.of_file(source, known) in _table()["files"].get(path, ())
    return [
        f"{name} in {path}"
        for name in names.split()
        if name not in known
        or not (is_as_released or _fingerprint(source, path, name) in known[name])
    ]


def _fingerprint(source: str, path: str, name: str) -> str | None:
    try:
        return fingerprints.of(source, path, name)
    except SyntaxError:  # It is laid out in a way that we have not met, and so it has changed.
        return None


def _is_a_known_release(package: str) -> bool:
    from importlib import metadata

    try:
        return metadata.version(package).partition("+")[0] in _table()["releases"].get(package, ())
    except metadata.PackageNotFoundError:
        return False
