"""The encoder of spacy-transformers, which is one of Hugging Face's."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy
from thinc.api import xp2torch

from ..transformer import families
from ..transformer.architecture import Unsupported
from ..transformer.encoder import Encoder, Pieces
from . import weights

_OPTIONAL_OUTPUTS = (
    "pooler_output",
    "hidden_states",
    "attentions",
    "cross_attentions",
    "past_key_values",
)
_PROBE_TOLERANCE = 1e-3
_agrees_with_pytorch: "weakref.WeakKeyDictionary[Any, bool]" = weakref.WeakKeyDictionary()


def forward(model: Any, batch: Any, is_train: bool) -> Any:
    if is_train:
        weights.refuse_fine_tuning()
    module = model.shims[0]._model
    architecture = families.hugging_face(module.config)
    encoder = Encoder(architecture, weights.arrays_of(module, architecture.shapes()))
    convert = numpy.asarray
    if not isinstance(module, weights.ArrayModule):
        convert = xp2torch
        _compare_with_pytorch(module, encoder)
    types = [None] * len(batch) if batch.token_type_ids is None else batch.token_type_ids
    sequences = list(map(Pieces, batch.input_ids, batch.attention_mask != 0, types))
    all_layers = bool(module.config.output_hidden_states)
    layers = [numpy.stack(rows) for rows in zip(*encoder(sequences, all_layers))]
    output = _output(last_hidden_state=convert(layers[-1]))
    if architecture.pooler:
        output["pooler_output"] = convert(encoder.pooled(layers[-1][:, 0]))
    if all_layers:
        output["hidden_states"] = tuple(map(convert, layers))
    return output, weights.refuse_fine_tuning


def _output(**parts: Any) -> Any:
    from transformers.utils.generic import ModelOutput

    output = ModelOutput(**parts)
    for name in _OPTIONAL_OUTPUTS:  # Hugging Face's own classes have these as attributes.
        vars(output).setdefault(name, None)
    return output


def _compare_with_pytorch(module: Any, encoder: Encoder) -> None:
    """Hugging Face's code changes too often for fingerprints, so each module is tried once."""
    import torch

    if module not in _agrees_with_pytorch:
        ids, was_training = numpy.arange(5, 9), module.training
        with torch.no_grad():
            theirs = module.eval()(input_ids=xp2torch(ids[None])).last_hidden_state[0].numpy()
        module.train(was_training)
        ours = encoder([Pieces(ids, ids > 0)], False)[0][0]
        allowed = _PROBE_TOLERANCE * max(1, abs(theirs).max())
        _agrees_with_pytorch[module] = bool(abs(ours - theirs).max() <= allowed)
    if not _agrees_with_pytorch[module]:
        raise Unsupported(f"this {type(module).__name__} computes something that we do not know")


def stages(model: Any) -> dict[str, dict[str, Any]]:
    module = model.shims[0]._model
    return weights.by_stage(module, families.hugging_face(module.config))


def traced(model: Any, predict: Callable[[], Any]) -> tuple[Any, list[Any]]:
    config = model.shims[0]._model.config
    all_layers, config.output_hidden_states = config.output_hidden_states, True
    try:
        output, callback = predict()
    finally:
        config.output_hidden_states = all_layers
    by_stage = [*output.hidden_states, *[output.get("pooler_output")] * ("pooler_output" in output)]
    kept = {name: each for name, each in output.items() if all_layers or name != "hidden_states"}
    return (_output(**kept), callback), list(map(numpy.asarray, by_stage))
