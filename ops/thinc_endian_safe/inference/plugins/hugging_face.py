"""The encoder of spacy-transformers, which is one of Hugging Face's."""

from collections.abc import Callable
from typing import Any

import numpy
from thinc.api import xp2torch

from ..transformer import families
from ..transformer.encoder import Encoder, Pieces
from . import weights

_OPTIONAL_OUTPUTS = "pooler_output hidden_states attentions cross_attentions past_key_values"


def forward(model: Any, batch: Any, is_train: bool) -> Any:
    if is_train:
        weights.refuse_fine_tuning()
    module = model.shims[0]._model
    architecture = families.hugging_face(module.config)
    encoder = Encoder(architecture, weights.arrays_of(module, architecture.shapes()))
    convert = numpy.asarray if isinstance(module, weights.ArrayModule) else xp2torch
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
    for name in _OPTIONAL_OUTPUTS.split():  # Hugging Face's own classes have these as attributes.
        vars(output).setdefault(name, None)
    return output


def sample(model: Any) -> Any:
    return _batch(numpy.arange(5, 9)[None], numpy.array([[1, 1, 1, 0]], "f"))


def numbers(output: Any) -> list[Any]:
    return [numpy.asarray(output.last_hidden_state[0, :3])]


def like_the_module(model: Any, inputs: Any) -> Any:
    return forward(model, _batch(**inputs.kwargs), False)[0]


def _batch(input_ids: Any, attention_mask: Any, token_type_ids: Any = None) -> Any:
    from spacy_transformers.data_classes import WordpieceBatch

    return WordpieceBatch(
        strings=[[""] * len(ids) for ids in input_ids],
        input_ids=input_ids,
        attention_mask=attention_mask,
        lengths=list(map(len, input_ids)),
        token_type_ids=token_type_ids,
    )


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
