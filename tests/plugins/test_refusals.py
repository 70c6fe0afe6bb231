import numpy
import pytest
import spacy
import srsly

from support import tiny_transformers as tiny

BIAS = "curated_encoder.layers.1.ffn.output.bias"


def edited(model, edit):
    """The model's bytes, after `edit` has changed those of its transformer."""
    message = srsly.msgpack_loads(model.to_bytes())
    (shims,) = filter(None, message["shims"])
    shims[0] = edit(shims[0])
    return srsly.msgpack_dumps(message)


def with_config(**settings):
    def edit(shim):
        message = srsly.msgpack_loads(shim)
        return srsly.msgpack_dumps({**message, "config": message["config"] | settings})

    return edit


def test_weights_that_do_not_fit_are_named_and_change_nothing():
    nlp, other = tiny.load("camembert"), tiny.load("xlmr").get_pipe("transformer").model
    model = nlp.get_pipe("transformer").model
    before = model.to_bytes()
    for change, problem in [
        ({BIAS: None}, f"'{BIAS}' is missing"),
        ({BIAS: numpy.zeros(5, "f")}, rf"'{BIAS}' has shape \(5,\), not \(12,\)"),
        ({"extra": numpy.zeros(5, "f")}, "'extra' is not expected"),
    ]:
        with pytest.raises(ValueError, match=problem):
            model.from_bytes(edited(other, lambda shim, c=change: tiny.with_weights(shim, c)))
        assert model.to_bytes() == before
    tiny.assert_pytorchs_answers("camembert", nlp)


@pytest.mark.without_pytorch
def test_other_hugging_face_models_are_refused_by_name_and_change_nothing():
    nlp = tiny.load("hf-bert")
    model = nlp.get_pipe("transformer").model
    for settings, problem in [
        ({"model_type": "electra"}, "type 'electra' needs PyTorch"),
        ({"hidden_act": "silu"}, "activation 'silu' needs PyTorch"),
        ({"position_embedding_type": "relative_key"}, "'relative_key' positions"),
        ({"intermediate_size": 21}, r"has shape \(20, 12\), not \(21, 12\)"),
    ]:
        with pytest.raises((NotImplementedError, ValueError), match=problem):
            model.from_bytes(edited(model, with_config(**settings)))
    tiny.assert_pytorchs_answers("hf-bert", nlp)


@pytest.mark.with_pytorch
def test_what_we_cannot_run_is_left_to_pytorch_with_a_warning():
    nlp = tiny.load("hf-bert")
    model = nlp.get_pipe("transformer").model
    model.from_bytes(edited(model, with_config(hidden_act="silu")))
    with pytest.warns(RuntimeWarning, match="leaves a transformer to PyTorch.*silu"):
        assert nlp(tiny.TEXTS[0])[0].tag_


@pytest.mark.with_pytorch
@pytest.mark.parametrize(
    "change",
    [
        lambda dense: dense.register_forward_hook(lambda module, inputs, output: -output),
        lambda dense: dense.register_forward_pre_hook(lambda module, inputs: -inputs[0]),
        lambda dense: setattr(dense, "forward", lambda X: -type(dense).forward(dense, X)),
    ],
    ids=["hook", "pre-hook", "forward"],
)
def test_a_part_that_is_changed_after_use_is_left_to_pytorch(change):
    nlp = tiny.load("hf-bert")
    nlp(tiny.TEXTS[0])
    change(nlp.get_pipe("transformer").model.transformer.encoder.layer[0].output.dense)
    with pytest.warns(RuntimeWarning, match="computes something that we do not know"):
        nlp(tiny.TEXTS[0])


@pytest.mark.with_pytorch
@pytest.mark.parametrize("kind", ["setting", "second forward", "hook on all"])
def test_a_later_change_of_any_kind_is_seen(kind, request):
    import torch

    nlp = tiny.load("hf-bert")
    output = nlp.get_pipe("transformer").model.transformer.encoder.layer[0].output
    plain = output.dense.forward
    output.dense.forward = lambda X: plain(X)
    nlp(tiny.TEXTS[0])
    if kind == "setting":
        output.LayerNorm.eps = 9.0
    elif kind == "second forward":
        output.dense.forward = lambda X: -plain(X)
    else:
        register = torch.nn.modules.module.register_module_forward_hook
        request.addfinalizer(register(lambda at, _, Y: -Y if at is output else None).remove)
    with pytest.warns(RuntimeWarning, match="computes something that we do not know"):
        nlp(tiny.TEXTS[0])


@pytest.mark.without_pytorch
def test_torchscript_and_new_transformers_are_refused_by_name():
    with pytest.raises(NotImplementedError, match="TorchScript needs PyTorch"):
        tiny.load("bert", **{"components.transformer.model.torchscript": True})
    nlp = spacy.blank("xx")
    nlp.add_pipe("curated_transformer")
    with pytest.raises(NotImplementedError, match="has no weights, and making a new one needs"):
        nlp.to_bytes()


@pytest.mark.without_pytorch
def test_a_damaged_shim_is_called_corrupt():
    shim = tiny.load("bert").get_pipe("transformer").model.get_ref("transformer").shims[0]
    for message in ({"config": {}, "state": b""}, {"config": {}, "stat3": b"PK"}, []):
        with pytest.raises(ValueError, match="truncated or corrupt"):
            shim.from_bytes(srsly.msgpack_dumps(message))


def test_pieces_outside_the_tables_are_refused():
    layer = tiny.load("bert").get_pipe("transformer").model.get_ref("transformer")
    for piece in (-1, 110):
        with pytest.raises(IndexError, match=f"piece {piece} is outside"):
            layer.predict([numpy.array([2, piece])])
    with pytest.raises(ValueError, match="17 pieces is longer than"):
        layer.predict([numpy.ones(17, "i")])
