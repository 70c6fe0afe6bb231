"""Locks, as uv writes them, against an index on loopback."""

import re
import subprocess

import pytest

from support.builder import ROOT, WHEELHOUSE, build, refusal, rows, sdist, sha256, tool, wheel
from support.index import PASSWORD, served

KEPT = "--from", WHEELHOUSE
PROJECT = """
[project]
name = "es-service"
version = "1"
requires-python = ">=3.11"
dependencies = ["es-claims[more]", "en-claims", "es-windows; sys_platform == 'win32'"]
[dependency-groups]
dev = ["es-tests"]
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[tool.setuptools]
py-modules = []
[tool.uv.sources]
en-claims = { path = "dist/en_claims-1.0-py3-none-any.whl" }
"""
EXPORTS = {"pylock.toml": (), "requirements.txt": ("--format=requirements.txt",)}


def uv(folder, *arguments):
    subprocess.run([tool("uv"), *arguments, "-q"], cwd=folder, check=True)


@pytest.fixture
def project(tmp_path, pip_conf, monkeypatch):
    """It was locked before es_claims 2.0 came out, and is not in the working folder."""
    index, folder = tmp_path / "index", tmp_path / "a project"
    wheel(index, "es_claims", "1.0", "es_shared", "es_extra; extra == 'more'")
    wheel(index, "es_tests", "1.0", "es_shared", "es_plugin")
    for name in ("es_shared", "es_extra", "es_plugin", "es_windows"):
        wheel(index, name, "1.0")
    folder.mkdir()
    wheel(folder / "dist", "en_claims", "1.0")
    (folder / "pyproject.toml").write_text(PROJECT)
    with served(WHEELHOUSE, index, with_password=True) as address:
        monkeypatch.setenv("UV_DEFAULT_INDEX", address)
        uv(folder, "lock")
        for name, options in EXPORTS.items():
            uv(folder, "export", *options, "-o", name)
        monkeypatch.delenv("UV_DEFAULT_INDEX")
        pip_conf.write_text(f"[global]\nindex-url = {address}")
        wheel(index, "es_claims", "2.0")
        yield folder


@pytest.mark.parametrize("name", ["uv.lock", "pyproject.toml", *EXPORTS])
def test_each_form_of_a_lock_gives_its_versions_and_no_tool_for_development(project, name):
    done = build(project.parent, *KEPT, "--plan", "-r", project / name)
    assert {each: row for each, row in rows(done).items() if re.match("e[sn]-", each)} == {
        "en-claims": ("1.0", "your requirements", "a wheel"),
        "es-claims": ("1.0", "your requirements", "a wheel"),
        "es-extra": ("1.0", "es-claims", "a wheel"),
        "es-service": ("(a folder)", "your requirements", "built here"),
        "es-shared": ("1.0", "es-claims", "a wheel"),
    }
    (chosen,) = re.findall("not in the lock.*", done.stdout)
    assert "thinc-endian-safe" in chosen and "es-" not in chosen.replace("types", "")


@pytest.mark.parametrize("name", ["uv.lock", *EXPORTS])
def test_a_hash_that_differs_stops_the_build(project, name):
    lock = project / name
    text = re.sub(r"\b[0-9a-f]{64}\b", "0" * 64, lock.read_text())
    lock.write_text(text, "utf-8" if name == "uv.lock" else "utf-8-sig", newline="\r\n")
    done = build(project.parent, *KEPT, "-r", lock, expect=1)
    for package in ("en-claims", "es-claims", "es-shared"):
        assert re.match("refused: .*hash", rows(done)[package][2])
    assert PASSWORD not in done.stdout + done.stderr


def test_an_old_wheelhouses_file_is_not_kept_against_the_lock(tmp_path, pip_conf):
    (kept,), (old,) = WHEELHOUSE.glob("wasabi-*"), WHEELHOUSE.glob("idna-*")
    patched = wheel(tmp_path / "index", "idna", old.name.split("-")[1], code="# Patched")
    pins = [
        "{}=={} --hash=sha256:{}".format(*each.name.split("-")[:2], sha256(each))
        for each in (kept, patched)
    ]
    with served(WHEELHOUSE, patched.parent) as address:
        found = rows(build(tmp_path, *KEPT, "--plan", wanted=[f"-i {address}", *pins]))
    assert (found["wasabi"][2], found["idna"][2]) == ("kept", "a wheel")


def test_a_lock_for_x86_alone_gets_a_remedy_and_no_source_runs_unchecked(tmp_path, pip_conf):
    index = tmp_path / "index"
    on_x86 = wheel(index, "es_fast", "1.0", tag="py3-none-manylinux_2_28_x86_64")
    wheel(index, "es_fast", "1.0", tag="py3-none-manylinux_2_28_s390x")
    sdist(index, "es_source", "1.0", "es_absent (>=1.5.*)")  # As old packages spell it.
    sdist(index, "es_replaced", "1.0")
    pins = [f"es_{name}==1.0 --hash=sha256:{sha256(on_x86)}" for name in ("fast", "replaced")]
    pins += [f"es_source==1.0 --hash=sha256:{sha256(index / 'es_source-1.0.zip')}", "es_claims"]
    with served(WHEELHOUSE, index) as address:
        found = rows(build(tmp_path, *KEPT, wanted=[f"-i {address}", *pins], expect=1))
    assert "no hash for es_fast-1.0-py3-none-manylinux_2_28_s390x.whl" in found["es-fast"][2]
    assert "Lock again for every platform" in found["es-fast"][2]
    assert "no hash for es_replaced-1.0.zip" in found["es-replaced"][2]
    assert found["es-source"][2] == "built here" and "no == pins it" in found["es-claims"][1:][-1]


def test_a_lock_that_is_stale_or_of_another_tool_is_not_passed_over(project):
    toml = project / "pyproject.toml"
    toml.write_text(PROJECT.replace("es-claims[more]", "es-claims>=2"))
    assert "does not have the es-claims>=2 that" in refusal(project, *KEPT, "-r", toml)
    for name in ("uv.lock", "pylock.toml"):
        (project / name).unlink()
    assert rows(build(project, *KEPT, "--plan", "-r", toml))["es-claims"][0] == "2.0"
    (project / "poetry.lock").touch()
    assert "Name the output of: poetry export" in refusal(project, *KEPT, "-r", toml)
    (project / "pylock.toml").write_text("lock-version = ")
    assert "pylock.toml is not TOML" in refusal(project, *KEPT, "-r", "pylock.toml")


def test_the_version_of_python_is_the_projects_or_else_the_one_that_runs(tmp_path, monkeypatch):
    def taken(*options):
        # An absent certificate stops it before it fetches that Python.
        return refusal(tmp_path, *options).partition(" is taken")[0]

    monkeypatch.setenv("PIP_CERT", "/no/such.pem")
    toml = tmp_path / "pyproject.toml"
    toml.write_text('[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.13.2"')
    assert taken("-r", toml) == "Python 3.13"
    assert "needs Python >=3.13.2, and not 3.12" in taken("-r", toml, "--python", "3.12")
    (tmp_path / ".python-version").write_text("# Ours\r\ncpython@3.14.1\r\n", "utf-8-sig")
    assert taken("-r", toml) == "Python 3.14"
    (tmp_path / "python").write_text("#!/bin/sh\necho 3.12")
    (tmp_path / "python").chmod(0o755)
    monkeypatch.setenv("PYTHON", str(tmp_path / "python"))
    assert taken() == "Python 3.12"


@pytest.mark.parametrize(
    "line", ["-e {}", "thinc-endian-safe[spacy] @ git+{}", "{} ; python_version > '3'"]
)
def test_requirements_may_name_this_package(tmp_path, line):
    found = rows(build(tmp_path, *KEPT, "--plan", wanted=[line.format(ROOT.as_uri())]))
    # It is packed anew, and is the same source as before.
    assert found["thinc-endian-safe"][2] == "kept"


def test_another_commit_of_this_package_is_not_taken_for_this_one(tmp_path):
    line = f"thinc-endian-safe @ git+{ROOT.as_uri()}@{'1' * 40}"
    assert "Run the builder in a clone that is there" in refusal(tmp_path, wanted=[line])


def test_a_package_that_exists_only_for_x86_gets_a_remedy(tmp_path):
    message = refusal(tmp_path, "--plan", wanted=["psycopg[binary]"])
    assert "Ask for psycopg[c] instead, with --on-mainframe psycopg-c" in message
    assert "conclude" not in message
