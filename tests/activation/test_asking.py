"""`status` and `require`, with which a running program asks about itself."""

import json
import pickle
import platform
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from thinc import api as thinc

import thinc_endian_safe
from support.helpers import BIG_ENDIAN, SELECTED, run_code
from thinc_endian_safe import EndianSafeOps, _kernels, require, status
from thinc_endian_safe.check import cases
from thinc_endian_safe.hooks.arithmetic import model_ids
from thinc_endian_safe.hooks.registry import HOOKS


def test_status_describes_this_process_in_json(activate):
    activate(skip="fused_layers")
    described = status()
    assert json.loads(json.dumps(described)) == described
    assert (described["ok"], described["problems"]) == (True, [])
    assert described["host"]["machine"] == platform.machine()
    assert described["host"]["byte_order"] == sys.byteorder
    assert described["versions"]["numpy"] == numpy.__version__
    assert (described["backend"], described["kernel"]) == ("endian_safe", _kernels.current_kernel())
    settings = {"mode": "on", "skip": ["fused_layers"], "kernel": None, "threads": 1}
    assert described["settings"] == settings
    states = {row["name"]: row["state"] for row in described["hooks"]}
    assert list(states) == [hook.name for hook in HOOKS]
    assert (states["docbin"], states["fused_layers"]) == ("on", "skipped")


@pytest.mark.parametrize(
    "spoil, problem",
    [
        (lambda activate: activate("off"), "THINC_ENDIAN_SAFE is off. Set it to `on`"),
        (lambda activate: activate(skip="docbin"), "'docbin' hook is skipped. Take it out of"),
        (lambda activate: activate(skip="ranking"), "'ranking' hook is skipped. Take it out of"),
        (lambda _: thinc_endian_safe.uninstall(), "hooks are off. Call"),
        (lambda _: thinc.set_current_ops(thinc.NumpyOps()), "backend is 'numpy'. Select no other"),
    ],
)
def test_each_lack_is_named_with_its_remedy(activate, spoil, problem):
    spoil(activate)
    described = status()
    assert not described["ok"] and len(described["problems"]) == 1
    with pytest.raises(RuntimeError, match=problem):
        require()
    assert status() == described


@pytest.mark.slow_on_s390x
def test_require_runs_the_known_answers(monkeypatch):
    right = EndianSafeOps.gather_add
    monkeypatch.setattr(EndianSafeOps, "gather_add", lambda *args: right(*args) * 1.0000002)
    assert status()["ok"]
    with pytest.raises(RuntimeError, match=r"known answers are wrong: embedding \(got"):
        require()


@pytest.mark.slow_on_s390x
def test_require_names_each_kind_of_layer_that_has_other_bits():
    nlp = cases.tiny_pipeline()
    nlp.disable_pipe("ner")
    nlp.get_pipe("ner").model.get_ref("upper").ops = thinc.NumpyOps()
    nlp.get_pipe("parser").model.get_ref("upper").ops = EndianSafeOps(use_blis=False)
    nlp.get_pipe("parser").model.get_ref("lower").shims.append(thinc.Shim(None))
    softmax = nlp.get_pipe("tagger").model.get_ref("softmax")
    softmax.set_param("W", softmax.get_param("W").astype("d"))
    with pytest.raises(RuntimeError) as raised:
        require(nlp)
    for component, problem in [
        ("ner", "runs on NumpyOps.*adopt"),
        ("parser", "multiplies with NumPy's BLAS"),
        ("parser", "is run by another library"),
        ("tagger", "has weights that are not native float32"),
    ]:
        raised.match(rf"Layer {component}\S* {problem}")
    with pytest.raises(TypeError, match="pipeline or a Thinc Model, not str"):
        require("en_core_web_sm")


def test_asking_changes_no_state():
    nlp = cases.tiny_pipeline()
    thinc_endian_safe.uninstall()  # So that every hook has to prove itself again.
    thinc_endian_safe.install()

    def state():
        numbers = random.getstate(), pickle.dumps(numpy.random.get_state())
        return numbers, thinc.Model.global_id, thinc.get_current_ops(), nlp.to_bytes()

    before = state()
    assert require(nlp) is None
    assert state() == before


def test_threads_that_prove_at_once_leave_thincs_counter_as_it_was():
    before, all_inside = thinc.Model.global_id, threading.Barrier(4)

    def build():
        all_inside.wait()
        return thinc.Linear().id

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(model_ids.uncounted, [build] * 40))) == 40
    assert thinc.Model.global_id == before


def test_a_time_limit_that_falls_in_a_proof_is_the_callers_and_no_verdict(monkeypatch):
    thinc_endian_safe.uninstall()
    thinc_endian_safe.install()
    sound, limits = _kernels.layer_norm, [TimeoutError("the request took too long")]

    def interrupted(*arguments):
        if limits:
            raise limits.pop()
        return sound(*arguments)

    monkeypatch.setattr(_kernels, "layer_norm", interrupted)
    with pytest.raises(TimeoutError):
        thinc.LayerNorm(2).initialize().predict(numpy.ones((1, 2), "f"))
    assert status()["ok"]


@pytest.mark.skipif(BIG_ENDIAN, reason="about little-endian hosts")
def test_a_sleeping_x86_is_refused_and_stays_asleep():
    run_code("""
        import pytest, thinc.api, thinc_endian_safe
        with pytest.raises(RuntimeError, match="sleeps.*THINC_ENDIAN_SAFE=on"):
            thinc_endian_safe.require()
        status = thinc_endian_safe.status()
        assert not status["ok"] and {row["state"] for row in status["hooks"]} == {"off"}
        assert thinc.api.get_ops("cpu").name == status["backend"] == "numpy"
    """)


def test_one_line_is_logged_when_the_backend_is_selected():
    code = """
        import logging, sys
        logging.basicConfig(level="INFO", stream=sys.stdout)
        from thinc.api import Linear, get_ops
        Linear(), get_ops("cpu"), get_ops("cpu")
    """
    (line,) = run_code(code, **SELECTED).stdout.splitlines()
    assert line.startswith(
        f"INFO:thinc_endian_safe:thinc-endian-safe {thinc_endian_safe.__version__}"
    )
    assert platform.machine() in line and _kernels.supported_kernels()[0] in line
