"""Compares upstream releases with the logic that we have read. The task `fingerprints` runs it."""

import argparse
import difflib
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from packaging.version import Version

from thinc_endian_safe.backend import replaced
from thinc_endian_safe.hooks.registry import HOOKS
from thinc_endian_safe.patching import fingerprints, sources

TABLE = Path(__file__).resolve().parents[1] / "ops/thinc_endian_safe/fingerprints.json"
PYTHONS = ("3.11", "3.10", "3.13")  # A release may have wheels for only some.


def guarded(package: str) -> list[tuple[str, str]]:
    logics = [replaced.LOGIC, *(part.relies_on for hook in HOOKS for part in hook.parts)]
    pairs = {
        (path, name) for each in logics for path, names in each.items() for name in names.split()
    }
    return sorted(pair for pair in pairs if pair[0].startswith(f"{package}/"))


def sources_of(package: str, version: str, folder: Path) -> dict[str, str]:
    """The guarded files of a release, from its wheel. Nothing in it is run."""
    pattern = f"{package}-{version}-*.whl"
    for python in PYTHONS:
        if not any(folder.glob(pattern)):
            options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}"]
            command = [sys.executable, "-m", "pip", "download", *options, f"{package}=={version}"]
            subprocess.run(command, cwd=folder, capture_output=True)
    if not any(folder.glob(pattern)):
        sys.exit(f"pip found no wheel of {package} {version}")
    with zipfile.ZipFile(next(folder.glob(pattern))) as wheel:
        present = set(wheel.namelist())
        return {p: wheel.read(p).decode() if p in present else "" for p, _ in guarded(package)}


def lines(files: dict[str, str], path: str, name: str) -> list[str]:
    found = sources.definitions(files.get(path, ""), name, path.endswith(".hh"))
    return "\n".join(each.text for each in found).splitlines()


def take_in(release: str, table: dict, folder: Path) -> bool:
    """Adds the release to the table. Prints what is new in it, and says whether anything is."""
    package, version = release.lower().split("==")
    known_versions = table["releases"].setdefault(package, [])
    earlier = [each for each in known_versions if Version(each) < Version(version)]
    files, is_new = sources_of(package, version, folder), False
    for path, name in guarded(package):
        fingerprint = fingerprints.of(files[path], path, name)
        if fingerprint is None:
            sys.exit(f"{release} has no {name} in {path}: the code that relies on it must change")
        known = table["fingerprints"].setdefault(path, {}).setdefault(name, [])
        if fingerprint not in known:
            is_new = True
            known.append(fingerprint)
            print(f"{release}: {name} in {path} is new to us")
            if earlier:
                before = lines(sources_of(package, earlier[-1], folder), path, name)
                after = lines(files, path, name)
                print(
                    *difflib.unified_diff(before, after, earlier[-1], version, lineterm=""),
                    sep="\n",
                )
    for path, source in files.items():
        digest = fingerprints.of_file(source, table["fingerprints"][path])
        table["files"][path] = sorted({*table["files"].get(path, ()), digest})
    known_versions[:] = sorted({*known_versions, version}, key=Version)
    return is_new


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", metavar="NAME==VERSION")
    parser.add_argument("--accept", action="store_true", help="add the releases to the table")
    parser.add_argument("--again", action="store_true", help="first read each known release anew")
    arguments = parser.parse_args()
    table, releases = json.loads(TABLE.read_bytes()), arguments.releases
    if arguments.again:
        known = [f"{name}=={each}" for name, all_ in table["releases"].items() for each in all_]
        table, releases = {"releases": {}, "fingerprints": {}, "files": {}}, known + releases
    with tempfile.TemporaryDirectory() as folder:
        news = [take_in(release, table, Path(folder)) for release in releases]
    if arguments.accept:
        TABLE.write_text(json.dumps(table, indent=1, sort_keys=True) + "\n")
    elif any(news):
        sys.exit("Read the changes, make our code agree with them, and run this with --accept.")
    else:
        print("Nothing that we rely on has changed.")


if __name__ == "__main__":
    main()
