import copy
import pickle

import pytest
from thinc import api as thinc
from thinc.backends import get_array_ops

import thinc_endian_safe
from support.helpers import foreign, same_bits
from support.known_answers import noise
from thinc_endian_safe import EndianSafeOps, adopt
from thinc_endian_safe.check import cases


def network():
    return thinc.chain(thinc.Linear(9, 4), thinc.LayerNorm(9)).initialize(X=noise(2, 4))


def test_the_optimizer_and_cpu_layers_get_the_backend():
    wrapped = thinc.with_cpu(thinc.Linear(2, 2), thinc.get_current_ops())
    assert type(wrapped.layers[0].ops) is type(get_array_ops(noise(1))) is EndianSafeOps


def test_an_explicit_numpy_is_honoured():
    with thinc.use_ops("numpy"):
        wrapped = thinc.with_cpu(network(), thinc.get_current_ops())
        assert {type(node.ops) for node in wrapped.walk()} == {thinc.NumpyOps}
        assert type(get_array_ops(noise(1))) is thinc.NumpyOps


def test_arguments_reach_the_backend():
    assert not thinc.get_ops("cpu", use_blis=False).use_blis
    assert not thinc.get_ops("endian_safe", use_blis=False).use_blis


def test_the_constructor_installs_nothing():
    thinc_endian_safe.uninstall()
    EndianSafeOps()
    assert type(thinc.get_ops("cpu")) is thinc.NumpyOps


def test_adopt_moves_every_layer_of_a_pipeline(activate):
    expected = cases.pipeline().split()
    with thinc.use_ops("numpy"):
        nlp = cases.tiny_pipeline()
    nlp.disable_pipe("ner")
    nlp.vocab.vectors.data = foreign(noise(2, 2))
    thinc_endian_safe.uninstall()

    assert adopt(nlp) is nlp
    nlp.enable_pipe("ner")
    layers = [node for _, pipe in nlp.pipeline for node in pipe.model.walk()]
    assert {type(node.ops) for node in layers} == {EndianSafeOps}
    assert nlp.vocab.vectors.data.dtype.isnative
    assert [cases.describe(doc) for doc in nlp.pipe(cases.TEXTS)] == expected


def test_adopt_makes_arrays_native_even_with_the_hooks_off(activate):
    activate("off")
    model, weights = thinc.Linear(2, 3).initialize(), foreign(noise(2, 3))
    model.set_param("W", weights)
    model.set_grad("W", weights)
    adopt(model)
    same_bits(model.get_param("W"), noise(2, 3))
    same_bits(model.get_grad("W"), noise(2, 3))


def test_adopt_refuses_a_gpu_model_whole():
    with thinc.use_ops("numpy"):
        model = network()
    model.layers[1].ops = thinc.CupyOps()
    with pytest.raises(ValueError, match="GPU.*layernorm"):
        adopt(model)
    assert type(model.ops) is thinc.NumpyOps


def test_adopt_names_what_it_cannot_take():
    with pytest.raises(TypeError, match="pipeline or a Thinc Model, not str"):
        adopt("en_core_web_sm")


@pytest.mark.parametrize("built_with_hooks", [False, True])
@pytest.mark.parametrize("copied_with_hooks", [False, True])
def test_models_pickle_and_copy_across_install_and_uninstall(built_with_hooks, copied_with_hooks):
    switch = {False: thinc_endian_safe.uninstall, True: thinc_endian_safe.install}
    switch[built_with_hooks]()
    model = network()
    switch[copied_with_hooks]()
    data = pickle.dumps(model)
    assert b"endian_safe" not in data
    twin = copy.deepcopy(model)
    assert type(twin.ops) is EndianSafeOps
    same_bits(twin.predict(noise(3, 4)), model.predict(noise(3, 4)))
    same_bits(pickle.loads(data).layers[0].get_param("W"), model.layers[0].get_param("W"))


def test_a_pickle_keeps_use_blis():
    restored = pickle.loads(pickle.dumps(EndianSafeOps(use_blis=False)))
    assert (type(restored), restored.use_blis) == (EndianSafeOps, False)


def test_layer_norm_passes_thincs_data_validation():
    with thinc.data_validation(True):
        assert thinc.LayerNorm().initialize(X=noise(2, 4), Y=noise(2, 4)).get_dim("nO") == 4


@pytest.mark.parametrize(
    "settings, message",
    [({"mode": "yes"}, "must be auto, on or off"), ({"skip": "ngram"}, "names no hook: ngram")],
)
def test_a_mistyped_setting_is_an_error(activate, settings, message):
    with pytest.raises(ValueError, match=message):
        activate(**settings)


def test_only_the_documented_names_are_public():
    documented = {"ByteOrderError", "EndianSafeOps", "adopt", "install", "uninstall"}
    documented |= {"save_weights", "load_weights", "read_weights", "status", "require"}
    documented |= {"set_ngram_order"}
    assert set(thinc_endian_safe.__all__) == documented
    assert all(callable(getattr(thinc_endian_safe, name)) for name in documented)
    assert (
        not set(vars(EndianSafeOps))
        - set(dir(thinc.NumpyOps))
        - {name for name in vars(EndianSafeOps) if name.startswith("_")}
    )
