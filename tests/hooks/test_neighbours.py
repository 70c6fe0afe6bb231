"""Other libraries patch the same places, before us and after us."""

import copyreg
import functools
import importlib
import marshal
import pickle
import types
from unittest import mock

import catalogue
import pytest
from spacy.lookups import Table
from spacy.pipeline.transition_parser import Parser
from spacy.tokens import Doc, DocBin
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import Linear, Model, NumpyOps
from thinc.layers import layernorm, linear
from thinc.optimizers import Optimizer

import thinc_endian_safe
from support.command import endian_safe
from support.helpers import BIG_ENDIAN, SELECTED, run_code, same_bits
from support.known_answers import noise
from support.symptoms import SYMPTOMS
from thinc_endian_safe import _kernels
from thinc_endian_safe.check import cases
from thinc_endian_safe.hooks import installer
from thinc_endian_safe.patching.patches import SetAttribute

PLACES = [
    ("weights", NumpyOps, "asarray"),
    ("ngrams", NumpyOps, "ngrams"),
    ("docbin", DocBin, "from_bytes"),
    ("tables", Table, "from_bytes"),
    ("layer_norm", layernorm, "forward"),
    ("layer_sums", linear, "forward"),
]


def state(name):
    return next(each.state for each in installer.status() if each.hook.name == name)


def spy_on(original, calls, copies_the_name=True):
    def spy(*args, **kwargs):
        calls.append(args)
        return original(*args, **kwargs)

    return functools.wraps(original)(spy) if copies_the_name else spy


def exercise(hook, folder):
    SYMPTOMS[hook](folder)
    NumpyOps().asarray([1])
    Linear(2, 2).initialize().predict(noise(1, 2))


@pytest.mark.parametrize("copies_the_name", [True, False])
@pytest.mark.parametrize("hook, owner, name", PLACES, ids=[place[0] for place in PLACES])
def test_an_earlier_wrapper_still_runs(monkeypatch, tmp_path, hook, owner, name, copies_the_name):
    thinc_endian_safe.uninstall()
    calls = []
    spy = spy_on(getattr(owner, name), calls, copies_the_name)
    monkeypatch.setattr(owner, name, spy)
    thinc_endian_safe.install()
    assert state(hook) == ("stood down" if hook == "ngrams" and not BIG_ENDIAN else "on")
    calls.clear()
    exercise(hook, tmp_path)
    thinc_endian_safe.uninstall()
    assert calls and getattr(owner, name) is spy


@pytest.mark.parametrize("hook, owner, name", PLACES, ids=[place[0] for place in PLACES])
def test_uninstall_leaves_a_later_wrapper(tmp_path, hook, owner, name):
    thinc_endian_safe.uninstall()
    stock, calls = getattr(owner, name), []
    thinc_endian_safe.install()
    spy = spy_on(getattr(owner, name), calls)
    setattr(owner, name, spy)
    try:
        thinc_endian_safe.uninstall()
        assert getattr(owner, name) is spy
        thinc_endian_safe.install()
        exercise(hook, tmp_path)
        assert calls
    finally:
        thinc_endian_safe.uninstall()
        setattr(owner, name, stock)


def test_our_wrapper_under_a_later_one_does_nothing_after_uninstall(monkeypatch):
    thinc_endian_safe.uninstall()
    monkeypatch.setattr(NumpyOps, "asarray", NumpyOps.asarray)
    key = ("srsly", "msgpack_decoders", "numpy")
    monkeypatch.setitem(catalogue.REGISTRY, key, catalogue.REGISTRY[key])
    thinc_endian_safe.install()
    NumpyOps.asarray = spy_on(NumpyOps.asarray, [])
    decode = catalogue.REGISTRY[key] = spy_on(catalogue.REGISTRY[key], [])
    swapped = noise(2).astype(noise(2).dtype.newbyteorder("S"))
    assert NumpyOps().asarray(swapped).dtype.isnative
    thinc_endian_safe.uninstall()
    assert NumpyOps().asarray(swapped) is swapped
    assert catalogue.REGISTRY[key] is decode


def test_another_librarys_pickling_is_kept(monkeypatch, tmp_path, vocab):
    thinc_endian_safe.uninstall()
    calls = []
    restore = spy_on(lambda self, state: [setattr(self, *item) for item in state[1].items()], calls)
    monkeypatch.setattr(Optimizer, "__setstate__", restore, raising=False)
    monkeypatch.setitem(copyreg.dispatch_table, Doc, spy_on(copyreg.dispatch_table[Doc], calls))
    thinc_endian_safe.install()
    assert state("pickled_arrays") == state("docs") == "on"
    calls.clear()
    SYMPTOMS["pickled_arrays"](tmp_path)
    pickle.dumps(Doc(vocab))
    thinc_endian_safe.uninstall()
    assert len(calls) == 2


@pytest.mark.parametrize("comes_first", [True, False])
def test_another_librarys_own_way_to_pickle_a_doc_is_no_change_upstream(monkeypatch, comes_first):
    (doc := Doc(Vocab(), ["a", "b"])).tensor = noise(2, 3)
    ordinary = pickle.dumps(doc)
    thinc_endian_safe.uninstall()
    monkeypatch.setitem(copyreg.dispatch_table, Doc, copyreg.dispatch_table[Doc])
    if not comes_first:
        thinc_endian_safe.install()
    copyreg.pickle(Doc, lambda doc: (Doc, (doc.vocab, ["their", "way"])))
    thinc_endian_safe.install()
    assert state("docs") == "on"
    same_bits(pickle.loads(ordinary).tensor, noise(2, 3))
    assert pickle.loads(pickle.dumps(doc)).text == "their way "
    thinc_endian_safe.uninstall()


def test_an_earlier_wrapper_around_most_similar_still_runs():
    thinc_endian_safe.uninstall()
    calls, vectors = [], Vectors(data=noise(5, 40), keys=list("abcde"))
    theirs = SetAttribute(Vectors, "most_similar", spy_on(Vectors.most_similar, calls))
    theirs.apply()
    try:
        thinc_endian_safe.install()
        assert state("similarity") == "on"
        calls.clear()
        with mock.patch.object(_kernels, "gemm", wraps=_kernels.gemm) as gemm:
            assert vectors.most_similar(noise(5, 40))[1].ravel().tolist() == [0, 1, 2, 3, 4]
        assert len(calls) == 1 and gemm.called
    finally:
        thinc_endian_safe.uninstall()
        theirs.revert()


@pytest.mark.parametrize("recurse", [False, True])
def test_an_old_dill_pickles_a_pipeline_without_us(recurse):
    dill, nlp = pytest.importorskip("dill"), cases.tiny_pipeline()
    pickled = dill.dumps(nlp, recurse=recurse)
    assert b"thinc_endian_safe" not in pickled
    assert cases.describe(dill.loads(pickled)(cases.TEXTS[0])) == cases.describe(
        nlp(cases.TEXTS[0])
    )


def test_a_wrapper_around_to_cpu_still_runs(monkeypatch):
    thinc_endian_safe.uninstall()
    calls = []
    monkeypatch.setattr(Model, "to_cpu", spy_on(Model.to_cpu, calls))
    thinc_endian_safe.install()
    model = Linear(2, 2)
    model.to_cpu()
    assert calls and model.ops.name == "endian_safe"


def test_the_parser_loop_steps_aside_for_an_earlier_wrapper():
    thinc_endian_safe.uninstall()
    calls = []
    theirs = SetAttribute(Parser, "greedy_parse", spy_on(Parser.greedy_parse, calls))
    theirs.apply()
    try:
        thinc_endian_safe.install()
        cases.tiny_pipeline()("Ada paid .")
        assert calls and state("parser_loop") == "stepped aside"
        assert thinc_endian_safe.status()["ok"]
        assert any("parser_loop" in note for note in endian_safe("check", "--json")["notes"])
    finally:
        thinc_endian_safe.uninstall()
        theirs.revert()


def test_every_patched_function_is_code_that_marshal_takes():
    patches = [patch for proof in installer._proofs.values() for patch in proof.patches]
    functions = [patch._function for patch in patches if hasattr(patch, "_function")]
    functions += [function for patch in patches for function in getattr(patch, "new_code", ())]
    assert linear.forward in functions and layernorm.forward in functions
    for function in functions:
        assert marshal.loads(marshal.dumps(function.__code__)) == function.__code__


def test_rewritten_code_needs_nothing_of_ours_in_its_module():
    model, X = Linear(1, 3).initialize(), noise(200, 3)
    code = marshal.loads(marshal.dumps(linear.forward.__code__))
    model.begin_update(X)[1](noise(200, 1))
    expected = model.get_grad("b").copy()
    model.set_grad("b", expected * 0)
    thinc_endian_safe.uninstall()
    types.FunctionType(code, vars(linear))(model, X, True)[1](noise(200, 1))
    same_bits(model.get_grad("b"), expected)


def test_sums_of_integers_are_left_as_they_are():
    from thinc.layers import lstm

    patched = lstm._padded_to_packed.__code__
    thinc_endian_safe.uninstall()
    assert lstm._padded_to_packed.__code__ is patched


def test_a_reloaded_module_is_patched_again():
    module = importlib.import_module("thinc.layers.cauchysimilarity")
    before = dict(vars(module))
    try:
        assert "call_in_fixed_order" in importlib.reload(module).forward.__code__.co_names
    finally:
        thinc_endian_safe.uninstall()
        vars(module).update(before)


def test_a_module_that_has_left_sys_modules_is_still_proved():
    """Test suites import spaCy inside `mock.patch.dict(sys.modules)`."""
    code = """
        import sys
        import numpy
        from thinc.layers import LayerNorm
        layer = LayerNorm(2)
        layer.set_param("G", numpy.ones(2, "f")), layer.set_param("b", numpy.zeros(2, "f"))
        del sys.modules["thinc.layers.layernorm"]
        print(layer.predict(numpy.array([[-1, 1]], "f")).tolist())
    """
    assert run_code(code, **SELECTED).stdout == "[[-1.0, 1.0]]\n"
