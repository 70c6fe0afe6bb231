"""`--from`, and what else goes into a folder. The old wheels are kept, so little is compiled."""

import re
import shutil
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.builder import PACKAGES, WHEELHOUSE, build, components, refusal, rows, sha256, wheel
from support.manual import DOCS, assert_shown, examples

PROBE = PACKAGES / "byte_probe"


def hashes(folder):
    paths = [*folder.glob("*.whl"), *folder.glob("*.tar.gz"), *folder.glob("licenses/**/*")]
    return {str(path.relative_to(folder)): sha256(path) for path in paths if path.is_file()}


@pytest.fixture
def old(tmp_path):
    """Its NumPy is not the one in the cache, and its text files have been through Windows."""
    folder = shutil.copytree(WHEELHOUSE, tmp_path / "old")
    (numpy,) = folder.glob("numpy-*.whl")
    before = sha256(numpy)
    with zipfile.ZipFile(numpy, "a") as archive:
        archive.comment = b"Built on another machine"
    for path in (folder / "requirements.txt", folder / "sbom.cdx.json"):
        text = path.read_text("utf8").replace(before, sha256(numpy))
        path.write_text(text, "utf-8-sig", newline="\r\n")
    return folder


def test_a_patch_changes_one_package_and_a_later_run_keeps_it(tmp_path, old):
    done = build(tmp_path, "--from", old, "--no-trial", wanted=[PROBE, "jinja2==3.1.5"])
    before, after = components(WHEELHOUSE), components(tmp_path / "out")
    assert done.stdout.count("goes from") == 1 and "Building" not in done.stderr
    assert f"jinja2 goes from {before['jinja2']['version']} to 3.1.5" in done.stdout
    (example,) = (
        each for each in examples(DOCS / "reference/wheelhouse.md") if "--from" in each.code
    )
    assert_shown(example.shown, done.stdout)
    different = hashes(old).items() ^ hashes(tmp_path / "out").items()
    assert different and all("jinja2-" in name for name, _ in different)
    assert {name for name in before if before[name] != after[name]} == {"jinja2", "numpy"}
    assert after["numpy"]["components"] == before["numpy"]["components"]

    patched = (tmp_path / "out").rename(tmp_path / "patched")
    found = rows(build(tmp_path, "--from", patched, "--plan", wanted=[PROBE]))
    assert found["jinja2"][0] == "3.1.5" and {row[2] for row in found.values()} == {"Fate", "kept"}


def test_what_holds_a_changed_packages_structures_is_built_again(tmp_path, old):
    edited = shutil.copytree(PROBE, tmp_path / "edited")
    (edited / "setup.py").write_text((PROBE / "setup.py").read_text() + "# Edited\n")
    done = build(tmp_path, "--from", old, "--plan", wanted=[edited, "preshed==3.0.13"])
    built = {name for name, row in rows(done).items() if row[2].startswith("built here")}
    assert built == {"byte-probe", "preshed", "spacy", "thinc"}
    assert re.search(r"spacy \S+ is built again because preshed changed", done.stdout)


def test_a_file_at_an_address_is_taken_anew_if_it_has_been_patched(tmp_path, old):
    names = "idna", "wasabi"
    (tmp_path / "served").mkdir()
    patched, same = (
        Path(shutil.copy(next(old.glob(f"{n}-*")), tmp_path / "served")) for n in names
    )
    with zipfile.ZipFile(patched, "a") as archive:
        archive.comment = b"A fix that keeps the version"
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        wanted = [f"http://127.0.0.1:{server.server_port}/{each.name}" for each in (patched, same)]
        found = rows(build(tmp_path, "--from", old, "--plan", wanted=wanted))
        server.shutdown()
    assert [found[name][2] for name in names] == ["a wheel", "kept"]


def test_an_added_python_shares_the_pure_wheel_that_another_keeps(tmp_path, monkeypatch):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/pyproject.toml").write_text('[project]\nname = "plain"\nversion = "1"')
    options = {"wanted": ["./plain"]}
    build(tmp_path, "--from", WHEELHOUSE, "--no-trial", **options)
    first = (tmp_path / "out").rename(tmp_path / "first")
    both = "--from", first, "--no-trial", "--python", "3.10", "3.11"
    # Empty wheels stand in for the long builds. MarkupSafe's module calls nothing of glibc.
    planned = rows(build(tmp_path, "--from", first, "--python", "3.10", "--plan", **options))
    for name, (version, _, fate) in planned.items():
        if fate == "built here" and name not in ("plain", "markupsafe"):
            wheel(tmp_path / "made", name, version, tag="cp310-cp310-linux_s390x")
    monkeypatch.setenv("ENDIAN_SAFE_S390X_WHEELS", str(tmp_path / "made"))
    build(tmp_path, *both, **options)
    assert hashes(first).items() < hashes(tmp_path / "out").items()
    assert list(tmp_path.glob("out/markupsafe-*-cp310-cp310-manylinux_2_28_s390x.whl"))
    assert components(tmp_path / "out")["plain"] == components(first)["plain"]


def test_a_changed_or_missing_file_and_forgotten_requirements_are_refused(tmp_path, old):
    assert "or byte-probe is lost: add -r" in refusal(tmp_path, "--from", old)
    assert "is lost: add -r" in refusal(tmp_path, "--from", old, "--python", "3.12", "--plan")
    (idna,) = old.glob("idna-*.whl")
    idna.write_bytes(idna.read_bytes() + b"!")
    assert f"{idna.name} has changed since" in refusal(tmp_path, "--from", old)
    idna.unlink()
    assert f"{idna.name} is missing" in refusal(tmp_path, "--from", old)
    (old / "sbom.cdx.json").write_text("{")
    assert "cannot be read" in refusal(tmp_path, "--from", old)


def test_a_source_for_the_mainframe_a_pipeline_and_the_application_go_in_and_stay(tmp_path, old):
    for name in ("service.py", "pages/a b.html", ".env", ".git/HEAD", "env/pyvenv.cfg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    probe = shutil.copytree(PACKAGES / "mainframe_probe", tmp_path / ".probe")
    pipeline = wheel(tmp_path / ".dist", "en_claims", "1.0", "spacy", code="first")
    wanted = [probe, "psycopg2", pipeline]
    options = (
        "--from",
        old,
        "--no-trial",
        "--app",
        ".",
        "--on-mainframe",
        "mainframe_probe,psycopg2",
    )
    assert "byte-probe 1.0 is dropped" in build(tmp_path, *options, wanted=wanted).stdout

    out = tmp_path / "out"
    copied = {str(path.relative_to(out / "app")) for path in out.glob("app/**/*.*")}
    assert copied == {"service.py", "pages/a b.html", "mine.txt"}
    for name in ("mainframe_probe", "psycopg2"):
        (source,) = out.glob(f"{name}-*.tar.gz")
        assert (
            tarfile.is_tarfile(source) and sha256(source) in (out / "requirements.txt").read_text()
        )
    (tool,) = out.glob("build-tools/pkgconfig-*.whl")
    assert f"{sha256(tool)}  {tool.name}" in (out / "build-tools/SHA256SUMS").read_text()
    listed = components(out)
    assert listed["en-claims"]["purl"].startswith("pkg:pypi/en-claims@1.0")
    assert listed["mainframe-probe"]["purl"].startswith("pkg:generic/")
    assert listed["pkgconfig"]["scope"] == "excluded"
    assert listed["psycopg2"]["properties"][0]["value"] == "left for the mainframe"
    assert "python3.11-devel gcc gcc-c++ libpq-devel make" in (out / "MAINFRAME.txt").read_text()
    assert 'ARG LIBRARIES="libpq"' in (out / "Containerfile").read_text()

    first = out.rename(tmp_path / "first")
    wheel(tmp_path / ".dist", "en_claims", "1.0", "spacy", code="trained again")
    done = build(tmp_path, "--from", first, "--no-trial", wanted=wanted)
    assert "en-claims 1.0 comes as another file" in done.stdout
    assert {name for name, _ in hashes(first).items() ^ hashes(out).items()} == {pipeline.name}
    assert (out / "app/service.py").exists() and (out / "build-tools" / tool.name).exists()
