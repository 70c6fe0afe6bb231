"""What holds for every hook: it is needed, it can be skipped, and it leaves no trace."""

import inspect
import sys
import types
import warnings

import catalogue
import pytest
import spacy
from thinc.api import Linear, Model, data_validation
from thinc.layers import layernorm, linear

import thinc_endian_safe
from support.helpers import BIG_ENDIAN
from support.symptoms import FOR_PLUGINS, ONLY_ON_BIG_ENDIAN, SYMPTOMS
from thinc_endian_safe import ByteOrderError
from thinc_endian_safe.hooks import installer
from thinc_endian_safe.hooks.registry import HOOKS

NAMES = [hook.name for hook in HOOKS if hook.name not in FOR_PLUGINS]


def states():
    return {status.hook.name: status.state for status in installer.status()}


@pytest.mark.filterwarnings("ignore:.*W028")
@pytest.mark.parametrize("name", NAMES)
def test_each_hook_cures_a_symptom(activate, tmp_path, name):
    also_skip = "ngrams" if name == "ngrams_warning" else ""
    activate(skip=also_skip)
    SYMPTOMS[name](tmp_path)
    if name in ONLY_ON_BIG_ENDIAN and not BIG_ENDIAN:
        pytest.skip("stock is right on little-endian hosts")
    activate(skip=f"{name},{also_skip}")
    assert states()[name] == "skipped"
    with pytest.raises((AssertionError, ValueError, MemoryError)):
        SYMPTOMS[name](tmp_path)


def upstream_state():
    """Everything in the patched libraries' modules, classes, functions and registries."""
    import copyreg

    state = {**catalogue.REGISTRY, **copyreg.dispatch_table}
    patched = ("thinc", "spacy", "srsly", "preshed", "numpy", "pickle")
    for name, module in list(sys.modules.items()):
        if name.split(".")[0] not in patched:
            continue
        for key, value in vars(module).items():
            state[name, key] = value
            if isinstance(value, types.FunctionType):
                state[name, key, "code"] = value.__code__
                state[name, key, "defaults"] = value.__kwdefaults__
            if isinstance(value, (type, types.FunctionType)) and value.__module__ == name:
                state.update({(name, key, member): v for member, v in vars(value).items()})
    return state


def changed(before, after):
    return {key for key in before | after if before.get(key, ...) is not after.get(key, ...)}


def test_a_function_with_our_code_inside_keeps_its_signature_and_its_kind():
    """Thinc's validation reads the first. Python 3.13 warns of plain code in a generator."""

    def described(function):
        return str(inspect.signature(function)), inspect.isgeneratorfunction(function)

    def functions():
        return [each for each in upstream_state().values() if type(each) is types.FunctionType]

    ours = {each: each.__code__ for each in functions()}
    thinc_endian_safe.uninstall()
    stock = {each: described(each) for each, code in ours.items() if each.__code__ is not code}
    thinc_endian_safe.install()
    assert len(stock) > 20 and {each: described(each) for each in stock} == stock


def test_a_classifier_passes_thincs_validation():
    (nlp := spacy.blank("xx")).add_pipe("textcat_multilabel").add_label("A")
    with data_validation(True):
        nlp.initialize()
    assert set(nlp("a b").cats) == {"A"}


def test_uninstall_restores_everything_and_both_can_be_called_twice():
    thinc_endian_safe.uninstall()
    before, finders = upstream_state(), list(sys.meta_path)
    thinc_endian_safe.install()
    thinc_endian_safe.install()
    touched = changed(before, upstream_state())
    assert touched and not any(str(key).startswith(("('numpy", "('pickle")) for key in touched)
    thinc_endian_safe.uninstall()
    thinc_endian_safe.uninstall()
    assert not changed(before, upstream_state())
    assert sys.meta_path == finders
    assert set(states().values()) == {"off"}


def test_a_missing_surface_warns_once_and_applies_nothing(monkeypatch):
    thinc_endian_safe.uninstall()
    stock_sums, stock_linear = layernorm._get_moments.__code__, linear.forward.__code__
    monkeypatch.delattr(layernorm, "forward")
    with pytest.warns(RuntimeWarning, match="'layer_norm' hook.*forward") as warned:
        thinc_endian_safe.install()
        thinc_endian_safe.install()
    assert len(warned) == 1
    assert states()["layer_norm"] == "failed"
    assert layernorm._get_moments.__code__ is stock_sums
    assert linear.forward.__code__ is not stock_linear
    thinc_endian_safe.uninstall()


def test_a_byte_order_hook_that_is_half_in_refuses_its_operation(activate, monkeypatch):
    thinc_endian_safe.uninstall()
    monkeypatch.delattr(Model, "set_grad")
    thinc_endian_safe.install()
    if BIG_ENDIAN:
        with pytest.raises(ByteOrderError, match="setting weights.*set_grad.*SKIP=weights"):
            Linear(2, 2).initialize()
    else:
        with pytest.warns(RuntimeWarning, match="'weights' hook.*set_grad"):
            Linear(2, 2).initialize()
    assert states()["weights"] == "failed"
    activate(skip="weights")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert Linear(2, 2).initialize().has_param("W")
