"""Runs the wheelhouse builder as a user does, and makes packages to give it."""

import hashlib
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

ROOT = Path(__file__).resolve().parents[2]
WHEELHOUSE = Path(os.environ["WHEELHOUSE"])
PACKAGES = ROOT / "tests/deploy/packages"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def tool(name):
    """The builder's own pip or uv."""
    return Path(os.environ["ENDIAN_SAFE_CACHE"], "wheelhouse/tools/bin", name)


def build(folder, *arguments, wanted=(), expect=0, into="out"):
    """`wanted` become the lines of a file of requirements."""
    command = [ROOT / "deploy/build-wheelhouse", into, *arguments]
    if wanted:
        # As Windows PowerShell saves it.
        (folder / "mine.txt").write_text("\n".join(map(str, wanted)), "utf-16", newline="\r\n")
        command += ["-r", "mine.txt"]
    before = set(folder.rglob("*"))
    env = {"PYTHON": sys.executable, **os.environ}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    # Another program's traceback is indented.
    assert done.returncode == expect and "\nTraceback" not in f"\n{done.stderr}", done.stderr
    if expect or "--plan" in arguments:
        written = set(folder.rglob("*")) - before
        assert {
            path for path in written if "--plan" in arguments or "egg-" not in str(path)
        } == set()
    return done


def refusal(folder, *arguments, expect=1, **options):
    return " ".join(build(folder, *arguments, expect=expect, **options).stderr.split())


def rows(done):
    """By package: its version, what brought it in, and its fate."""
    cells = (re.split(r"  +", line) for line in done.stdout.splitlines())
    return {row[0]: tuple(row[1:]) for row in cells if len(row) == 4}


def components(folder):
    text = (folder / "sbom.cdx.json").read_text("utf8")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    return {each["name"]: each for each in json.loads(text)["components"]}


def source(folder, name, build_needs="", code=""):
    (folder / name).mkdir()
    (folder / name / "pyproject.toml").write_text(f"""
        [build-system]
        requires = ["setuptools", {build_needs}]
        build-backend = "setuptools.build_meta"
        [project]
        name = "{name}"
        version = "2.0"
        [tool.setuptools]
        ext-modules = [{{ name = "{name}", sources = ["mine.c"] }}]
    """)
    (folder / name / "mine.c").write_text(code)
    return f"./{name}"


def wheel(folder, name, version, *needs, tag="py3-none-any", code="", record=None):
    folder.mkdir(exist_ok=True)
    path, info = folder / f"{name}-{version}-{tag}.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}.py", code)
        if record:
            archive.writestr(f"{name}_data/answers.record", record)
        archive.writestr(f"{info}/METADATA", metadata(name, version, *needs))
        archive.writestr(
            f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        )
        archive.writestr(f"{info}/RECORD", "")
    return path


def sdist(folder, name, version, *needs, backend="setuptools"):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}.zip", "w") as archive:
        archive.writestr(f"{name}-{version}/PKG-INFO", metadata(name, version, *needs))
        archive.writestr(
            f"{name}-{version}/pyproject.toml", f'[build-system]\nrequires=["{backend}"]'
        )


def metadata(name, version, *needs):
    lines = [f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\nProvides-Extra: more"]
    return "\n".join([*lines, *(f"Requires-Dist: {each}" for each in needs), ""])
