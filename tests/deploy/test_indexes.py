"""Packages come from where pip would take them. Every index here is on loopback."""

import os
import subprocess
import uuid

import pytest

from support.builder import WHEELHOUSE, build, refusal, rows, sdist, sha256, tool, wheel
from support.index import PASSWORD, served, under_a_companys_authority

KEPT = "--from", WHEELHOUSE


@pytest.fixture
def places(tmp_path):
    """By the version of es_claims that each has."""
    for version in ("1", "2", "99"):
        wheel(tmp_path / f"v{version}", "es_claims", version)
    with (
        served(WHEELHOUSE) as without,
        served(WHEELHOUSE, tmp_path / "v1") as one,
        served(tmp_path / "v2") as two,
        served(WHEELHOUSE, tmp_path / "v99") as stranger,
    ):
        folders = {"folder": tmp_path / "v2", "wheels": WHEELHOUSE}
        yield {"without": without, "one": one, "two": two, "stranger": stranger, **folders}


CASES = {
    "the machine's file": ("[global]\nindex-url = {one}", "", "1"),
    "its section for installing": (
        "[global]\nindex-url={stranger}\n[install]\nindex-url={one}",
        "",
        "1",
    ),
    "the file's own index": (
        "[global]\nindex-url = {stranger}\nextra-index-url = {two}",
        "--index-url {one}",
        "1",
    ),
    "an extra index": ("[global]\nindex-url = {without}\nextra-index-url = {two}", "", "2"),
    "the best of all": ("[global]\nindex-url = {stranger}", "--extra-index-url {two}", "99"),
    "folders, one missing": (
        "[global]\nindex-url = {one}\nfind-links = {folder} /no/such",
        "",
        "2",
    ),
    "no index": ("[global]\nindex-url = {stranger}", "--no-index\n-f {wheels}\n-f v2", "2"),
}


@pytest.mark.parametrize("settings, options, expected", CASES.values(), ids=CASES)
def test_it_takes_what_pip_takes(tmp_path, pip_conf, places, settings, options, expected):
    pip_conf.write_text(settings.format(**places))
    (tmp_path / "uv.toml").write_text(f'[[index]]\nurl = "{places["stranger"]}"')
    wanted = [*options.format(**places).splitlines(), "es_claims"]
    assert rows(build(tmp_path, *KEPT, "--plan", wanted=wanted))["es-claims"][0] == expected
    command = tool("pip"), "install", "--dry-run", "-r", "mine.txt"
    assert f"es_claims-{expected}\n" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_uvs_index_counts_where_pip_has_none(tmp_path, pip_conf, places):
    (tmp_path / "uv.toml").write_text(f'[[index]]\nurl = "{places["one"]}"\ndefault = true')
    assert rows(build(tmp_path, *KEPT, "--plan", wanted=["es_claims"]))["es-claims"][0] == "1"


def test_a_password_and_a_companys_certificate_serve_build_tools_too(tmp_path, pip_conf):
    private, app = tmp_path / ".private", tmp_path / "app"
    for name in ("es_claims", "es_tool"):  # With new contents, so that no cache has them.
        wheel(private, name, "1.0", code=f"# {uuid.uuid4()}")
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/setup.py").write_text(
        f"import es_tool, setuptools as s\ns.setup() # {uuid.uuid4()}"
    )
    (tmp_path / "plain/pyproject.toml").write_text(
        '[build-system]\nrequires = ["setuptools", "es_tool"]\n'
        '[project]\nname = "plain"\nversion = "1"'
    )
    tls = under_a_companys_authority(private)
    with served(WHEELHOUSE, private, with_password=True, tls=tls) as address:
        wanted = [f"--index-url {address}", "es_claims", "./plain"]
        app.mkdir()
        (app / "requirements.txt").write_text(wanted[0], "utf-16")
        (app / "service.py").touch()
        assert "certificate" in (unknown := refusal(tmp_path, *KEPT, wanted=wanted))
        (tmp_path / ".config/pip").mkdir(
            parents=True
        )  # The user's, since /etc/pip.conf may name one.
        (tmp_path / ".config/pip/pip.conf").write_text(f"[global]\ncert = {private / 'ca.pem'}")
        mistyped = refusal(tmp_path, *KEPT, wanted=[f"--indx-url {address}"])
        done = build(tmp_path, *KEPT, "--no-trial", "--app", app, wanted=wanted)

    assert "requirements.txt holds the password of an index" in done.stderr
    assert PASSWORD not in unknown + mistyped + done.stdout + done.stderr
    assert os.listdir(tmp_path / "out/app") == ["service.py"]
    assert [*tmp_path.glob("out/es_claims-*")] and [*tmp_path.glob("out/plain-*")]
    files = (path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


def test_a_package_that_would_carry_the_password_is_refused(tmp_path, pip_conf):
    with served(WHEELHOUSE, with_password=True) as address:
        pip_conf.write_text(f"[global]\nindex-url = {address}")
        leaky = wheel(tmp_path / "dist", "es_leaky", "1.0", code=f"INDEX = {address!r}")
        message = refusal(tmp_path, *KEPT, "--no-trial", wanted=[leaky])
    assert "would hold the password of an index" in message and PASSWORD not in message


@pytest.mark.parametrize("is_locked", [False, True])
def test_the_files_of_a_release_are_pooled_from_all_indexes(tmp_path, pip_conf, is_locked):
    main, extra, (kept,) = tmp_path / "main", tmp_path / "extra", WHEELHOUSE.glob("cymem-*")
    tested = kept.name.split("-")[1]
    wheel(extra, "cymem", tested, tag="py3-none-manylinux_2_28_x86_64")
    wheel(main, "cymem", f"{tested}.1")
    sdist(extra, "es_fast", "1.0")
    fast = wheel(main, "es_fast", "1.0", tag="py3-none-manylinux_2_28_s390x")
    pins = [f"cymem=={tested} --hash=sha256:{sha256(kept)}"]
    pins += [f"es_fast==1.0 --hash=sha256:{sha256(fast)}"]
    with served(WHEELHOUSE, main) as first, served(extra) as second:
        pip_conf.write_text(f"[global]\nindex-url = {first}\nextra-index-url = {second}")
        found = rows(build(tmp_path, *KEPT, "--plan", wanted=pins if is_locked else ["es_fast"]))
    assert (found["cymem"][0], found["es-fast"][2]) == (tested, "a wheel")
