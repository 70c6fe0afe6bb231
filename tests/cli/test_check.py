import json
import sys
import tempfile
from importlib import metadata

import pytest
from thinc.layers import sparselinear

import thinc_endian_safe
from support.changed_upstream import copy_of_ours
from support.command import endian_safe
from support.helpers import BIG_ENDIAN, TESTS, run
from thinc_endian_safe import EndianSafeOps, _kernels
from thinc_endian_safe.check import host
from thinc_endian_safe.hooks.registry import HOOKS


@pytest.mark.slow_on_s390x
def test_passes_with_no_settings():
    report = json.loads(run("-m", "thinc_endian_safe", "check", "--json").stdout)
    assert report["ok"] and "pipeline" in [check["name"] for check in report["checks"]]
    assert report["settings"]["mode"] == "auto" and "setting" not in report
    assert report["byte_order"] == sys.byteorder
    assert report["backend"] == ("endian_safe" if BIG_ENDIAN else "numpy")
    assert report["kernel"] == _kernels.supported_kernels()[0]
    assert [hook["name"] for hook in report["hooks"]] == [hook.name for hook in HOOKS]


@pytest.mark.slow_on_s390x
def test_a_wrong_answer_fails(monkeypatch):
    right = EndianSafeOps.gather_add
    monkeypatch.setattr(EndianSafeOps, "gather_add", lambda *args: right(*args) * 1.0000002)
    output = endian_safe("check", expect=1)
    assert "WRONG" in output and "FAIL" in output


@pytest.mark.slow_on_s390x
def test_a_hook_that_cannot_go_in_fails(monkeypatch):
    thinc_endian_safe.uninstall()
    monkeypatch.delattr(sparselinear, "_begin_cpu_update")
    with pytest.warns(RuntimeWarning, match="sparse_linear"):
        report = endian_safe("check", "--json", expect=1)
    failed = [hook["name"] for hook in report["hooks"] if hook["state"] == "failed"]
    assert failed == ["sparse_linear"]


def test_it_needs_no_temporary_folder(monkeypatch, tmp_path):
    thinc_endian_safe.uninstall()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert "PASS" in endian_safe("check")


@pytest.mark.slow_on_s390x
def test_another_build_of_srsly_gets_a_note_and_passes(monkeypatch):
    import srsly

    assert not any("srsly" in note for note in endian_safe("check", "--json")["notes"])
    right = srsly.json_loads
    fused = float.fromhex("0x1.e666666666667p+0")
    monkeypatch.setattr(srsly, "json_loads", lambda text: fused if text == "1.9" else right(text))
    assert any("srsly" in note for note in endian_safe("check", "--json")["notes"])


def test_a_bad_setting_is_bad_input(monkeypatch):
    monkeypatch.setenv("THINC_ENDIAN_SAFE", "maybe")
    assert "must be auto, on or off" in endian_safe("check", expect=2)


def test_the_source_digest_follows_the_code_and_not_where_it_is(tmp_path, monkeypatch):
    installed, copy = host.source_digest(), copy_of_ours(tmp_path)
    monkeypatch.setattr(host, "__file__", str(copy / "check/host.py"))
    digest = host.source_digest.__wrapped__
    for compiled in [*copy.rglob("*.pyc"), *copy.glob("*.so")]:
        compiled.unlink()
    seen = [digest()]
    assert seen == [installed]
    for name in (
        "hooks/byte_order/ngrams.py",
        "check/data/expected.json",
        "check/data/network.bin",
    ):
        (copy / name).write_bytes((copy / name).read_bytes() + b" ")
        seen.append(digest())
    monkeypatch.setattr(_kernels, "SOURCE_DIGEST", "of other kernels")
    assert len({*seen, digest()}) == 5
    (copy / "__init__.py").unlink()
    assert digest() is None


def test_the_version_is_the_installed_one_and_the_changelog_has_it():
    version = metadata.version("thinc-endian-safe")
    assert endian_safe("--version") == f"thinc-endian-safe {version}\n"
    assert f"\n## {version}\n" in (TESTS.parent / "CHANGELOG.md").read_text("utf8")
