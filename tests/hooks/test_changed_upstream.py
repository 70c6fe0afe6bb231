"""A rewording upstream costs nothing, and a change of meaning is followed or reported."""

import compileall
import json
import shutil
from pathlib import Path

import pytest
import thinc

import thinc_endian_safe
from support.changed_upstream import edit
from support.helpers import SELECTED, run, run_code

pytestmark = pytest.mark.slow_on_s390x


def check(folder, expect):
    arguments = "-W", "always::RuntimeWarning", "-m", "thinc_endian_safe", "check", "--json"
    done = run(*arguments, expect=expect, PYTHONPATH=folder, **SELECTED)
    report = json.loads(done.stdout)
    usual = {row["name"]: row["state"] for row in thinc_endian_safe.status()["hooks"]}
    states = {row["name"]: row["state"] for row in report["hooks"]}
    unusual = {
        name: state for name, state in states.items() if state not in ("not needed", usual[name])
    }
    return report, unusual, [line for line in done.stderr.splitlines() if "RuntimeWarning" in line]


def test_a_reworded_release_passes_check_with_the_same_bits(tmp_path):
    import spacy

    for change in [
        ("spacy/about.py", spacy.__version__, "3.8.99"),
        ("thinc/layers/chain.py", "inc_layer_grad", "backward"),
        ("thinc/layers/relu.py", "dY.sum(axis=0)", "model.ops.xp.sum(dY, 0)"),
        ("thinc/layers/linear.py", "dY.sum(axis=0)", "model.ops.xp.add.reduce(dY)"),
        ("thinc/layers/layernorm.py", "_get_moments", "_moments"),
        ("thinc/layers/layernorm.py", "* var ** (-1.0 / 2.0)", "/ model.ops.xp.sqrt(var)"),
        ("thinc/backends/ops.py", "a5", "fifth"),
        ("spacy/tokens/_serialize.py", "srsly.msgpack_dumps(msg)", "_pack(msg)"),
        ("spacy/tokens/_serialize.py", "", "from srsly import msgpack_dumps as _pack"),
    ]:
        edit(tmp_path, *change)
    report, unusual, warned = check(tmp_path, expect=0)
    assert (report["upstream_changes"], unusual, warned) == ([], {}, [])

    # Stock is right on x86, so there it takes this to show that the reworded sums are ours.
    code = """
        from unittest import mock
        from thinc_endian_safe import _kernels
        from thinc_endian_safe.check import cases
        with mock.patch.object(_kernels, "row_sums", wraps=_kernels.row_sums) as kernel:
            print(cases.sums(), kernel.call_count)
    """
    reworded = run_code(code, PYTHONPATH=tmp_path, **SELECTED).stdout
    assert reworded == run_code(code, **SELECTED).stdout and int(reworded.split()[1]) >= 3


def test_a_change_in_the_backends_arithmetic_fails_check_though_its_answers_are_right(tmp_path):
    edit(tmp_path, "thinc/backends/ops.py", "a5 = 1.06", "a5 = 1.07")
    report, unusual, warned = check(tmp_path, expect=1)
    assert "NumpyOps.erf computes something else than the backend" in report["upstream_changes"]
    assert all(case["ok"] for case in report["checks"]) and not unusual
    assert len(warned) == 1 and "NumpyOps.erf" in warned[0]


def test_a_layer_with_a_new_meaning_is_followed_and_reported(tmp_path):
    edit(tmp_path, "thinc/layers/layernorm.py", "1e-08", "1e-05")
    report, unusual, warned = check(tmp_path, expect=1)
    assert unusual == {"layer_norm": "changed", "fused_layers": "stepped aside"}
    assert len(report["upstream_changes"]) == len(warned) == 1 and "LayerNorm" in warned[0]

    code = """
        import numpy, pytest, thinc.api, thinc_endian_safe
        Y = thinc.api.LayerNorm(2).initialize().predict(numpy.array([[-1e-3, 1e-3]], "f"))
        assert Y[0, 1] == pytest.approx(1e-3 / (1e-6 + 1e-5) ** 0.5)
        with pytest.raises(RuntimeError, match="'layer_norm' hook is missing.*LayerNorm.*Upgrade"):
            thinc_endian_safe.require()
    """
    run_code(code, PYTHONPATH=tmp_path, **SELECTED)


def test_a_fused_path_steps_aside_for_a_new_meaning_without_a_warning(tmp_path):
    edit(tmp_path, "thinc/layers/residual.py", "return X + Y,", "return X - Y,")
    code = """
        import numpy, thinc_endian_safe
        from spacy.ml.models import MaxoutWindowEncoder
        from support.known_answers import noise
        encoder = MaxoutWindowEncoder(4, 1, 2, 1).initialize()
        (Y,) = encoder.predict([noise(3, 4)])
        assert (Y == encoder.begin_update([noise(3, 4)])[0][0]).all()
        status = thinc_endian_safe.status()
        assert status["ok"] and "stepped aside" in [row["state"] for row in status["hooks"]]
    """
    run_code(code, PYTHONPATH=tmp_path, PYTHONWARNINGS="error::RuntimeWarning", **SELECTED)


def test_an_image_that_holds_only_byte_code_passes_check(tmp_path):
    for package in thinc, thinc_endian_safe:
        unwanted = shutil.ignore_patterns("tests", "__pycache__", "*.cpp", "*.pyx", "*.hh")
        copy = tmp_path / package.__name__
        shutil.copytree(Path(package.__file__).parent, copy, ignore=unwanted)
        compileall.compile_dir(copy, quiet=2, legacy=True)
        for source in list(copy.rglob("*.py")):
            source.unlink()
    report, unusual, warned = check(tmp_path, expect=0)
    assert (report["source_digest"], unusual, warned) == (None, {}, [])
