"""Whatever decides an answer is proved, and the proofs notice what they are there to notice."""

import contextlib
import json
import re
import sys
from importlib import util
from pathlib import Path

import numpy
import pytest
from thinc.api import LayerNorm

import thinc_endian_safe
from support.changed_upstream import AT_THE_END, edit
from support.helpers import SELECTED, run_code
from support.known_answers import noise
from thinc_endian_safe import _kernels
from thinc_endian_safe.hooks import installer
from thinc_endian_safe.hooks.registry import HOOKS
from thinc_endian_safe.inference import window_encoder

PARTS = [(hook, part) for hook in HOOKS for part in hook.parts]


def state(name):
    return next(each.state for each in installer.status() if each.hook.name == name)


@pytest.fixture
def unproved():
    thinc_endian_safe.uninstall()
    thinc_endian_safe.install()
    yield
    thinc_endian_safe.uninstall()


def test_every_part_that_decides_an_answer_has_evidence():
    """docs/reference/hooks.md says what stands in for a proof of these."""
    lacking = {
        (hook.name, part.module.rpartition(".")[2])
        for hook, part in PARTS
        if hook.decides_answers and part.plans and not (part.known_answer or part.sample)
    }
    only_speak = {("ngrams_warning", "extract_ngrams"), ("pymorphy", "storage")}
    only_speak |= {("docbin", "tokens")}
    ask_each_file = {("torch_weights", "torchscript"), ("torch_weights", "hf_shim")}
    ask_each_layer = {("transformers", "pytorchwrapper"), ("transformers", "model")}
    proved_by_the_next_part = {("selection", "config")}
    ask_each_layer |= {("ngram_order", "model"), ("ngram_order", "language")}
    assert lacking == only_speak | ask_each_file | ask_each_layer | proved_by_the_next_part


def test_every_module_of_upstreams_that_sums_or_sorts_scores_is_rerouted():
    summing = set()
    for package in "thinc/layers", "thinc/loss.py", "spacy/ml", "spacy/pipeline", "spacy_legacy":
        site = Path(util.find_spec(package.partition("/")[0]).origin).parents[1]
        for path in [site / package, *(site / package).rglob("*.py")]:
            is_source = path.is_file() and "tests" not in path.relative_to(site).parts
            if is_source and re.search(r"\.(sum|mean|var|norm|argsort)\(", path.read_text("utf8")):
                summing.add(".".join(path.relative_to(site).with_suffix("").parts))
    of_integers = {"thinc.layers.lstm"}
    assert "spacy.pipeline.span_finder" in summing
    assert summing - {part.module for _, part in PARTS if part.rerouted} == of_integers


# A call that a release moves into a helper, in a module that we do not know.
MOVES = [
    ("thinc/layers/sigmoid.py", "dY.sum(axis=0)", "moved.total(dY)"),
    ("thinc/layers/layernorm.py", "dY.sum(axis=0)", "moved.total(dY)"),
    ("spacy/pipeline/span_finder.py", "(d_scores**2).sum()", "moved.total(d_scores.ravel())"),
    ("spacy/pipeline/spancat.py", "(scores * -1).argsort()", "moved.order(-scores)"),
    ("spacy/pipeline/edit_tree_lemmatizer.py", "np.argsort(", "moved.order("),
    ("spacy/pipeline/entity_linker.py", "xp.dot(", "moved.product("),
    ("spacy/pipeline/legacy/entity_linker.py", "xp.dot(", "moved.product("),
    ("spacy_legacy/components/entity_linker.py", "random.shuffle(", "moved.mix("),
]
HELPERS = """
from numpy import argsort as order, dot as product
mix, total = list.reverse, lambda array: array.sum(axis=0)
"""


@pytest.mark.slow_on_s390x
def test_a_sum_that_upstream_moves_out_of_reach_is_reported(tmp_path):
    (tmp_path / "moved.py").write_text(HELPERS)
    for path, old, new in MOVES:
        edit(tmp_path, path, old, new)
        edit(tmp_path, path, AT_THE_END, "import moved")
    code = """
        import json, pytest, spacy, spacy_legacy.components.entity_linker, thinc_endian_safe
        with pytest.warns(RuntimeWarning, match="out of reach"):
            nlp = spacy.blank("xx")
        with pytest.raises(RuntimeError, match="out of reach"):
            thinc_endian_safe.require(nlp)
        print(json.dumps(thinc_endian_safe.status()["problems"]))
    """
    problems = " ".join(json.loads(run_code(code, PYTHONPATH=tmp_path, **SELECTED).stdout))
    moved = {path.removesuffix(".py").replace("/", ".") for path, *_ in MOVES}
    reported = set(re.findall(r"(\S+) \(it computes out of reach", problems))
    assert reported == moved - {"thinc.layers.layernorm"} | {"sums"}, problems


def test_a_speed_hook_that_is_wrong_in_the_last_bit_steps_aside(unproved, monkeypatch):
    recognise = window_encoder.recognise

    class Nudged:
        def __init__(self, model):
            self.block = recognise(model)

        def predict(self, X):
            return [numpy.nextafter(Y, numpy.float32(9)) for Y in self.block.predict(X)]

    monkeypatch.setattr(window_encoder, "recognise", Nudged)
    assert state("fused_layers") == "stepped aside"


@pytest.mark.parametrize("error", [MemoryError(), RecursionError(), OSError(24, "Too many files")])
def test_a_shortage_is_no_verdict_however_long_it_lasts(unproved, monkeypatch, error):
    def fail(*arguments):
        raise error

    layer = LayerNorm(2)
    layer.set_param("G", noise(2))
    layer.set_param("b", noise(2))
    with monkeypatch.context() as patch:
        patch.setattr(_kernels, "layer_norm", fail)
        for _ in range(2):
            with pytest.raises(type(error)):
                layer.predict(noise(1, 2))
        assert not thinc_endian_safe.status()["ok"]
    assert state("layer_norm") == "on"


@pytest.mark.slow_on_s390x
def test_a_stack_that_is_nearly_full_turns_no_hook_off(unproved):
    def status_from_a_depth(frames):
        return status_from_a_depth(frames - 1) if frames else thinc_endian_safe.status()

    depth, frame = 0, sys._getframe()
    while frame := frame.f_back:
        depth += 1
    for room in range(10, 140, 3):
        with contextlib.suppress(RecursionError):
            status_from_a_depth(sys.getrecursionlimit() - depth - room)
    assert thinc_endian_safe.status()["problems"] == []
    assert "stepped aside" not in [each.state for each in installer.status()]
