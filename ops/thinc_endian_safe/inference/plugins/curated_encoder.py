"""The encoder of spacy-curated-transformers."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy

from ...errors import Unsupported
from ..transformer import families
from ..transformer.architecture import Architecture
from ..transformer.encoder import Encoder, Pieces
from . import weights

_ALL_LAYERS = "_all_layer_outputs"
_ACTIVATIONS = {"GELU": "gelu", "GeluNew": "gelu_new", "ReLU": "relu"}


def forward(model: Any, spans: Any, is_train: bool) -> Any:
    if is_train:
        weights.refuse_fine_tuning()
    module = model.shims[0]._model
    architecture = _architecture(module)
    encoder = Encoder(architecture, weights.arrays_of(module, architecture.shapes()))
    longest, limit = max(map(len, spans)), getattr(module, "curated_encoder", module).max_seq_len
    if longest > limit:
        raise ValueError(
            f"a span of {longest} pieces is longer than the model's maximum sequence length, "
            f"{limit}. Make the window of `with_spans` smaller."
        )
    all_layers = model.attrs[_ALL_LAYERS]
    outputs = encoder([Pieces(ids, ids != architecture.padding_id) for ids in spans], all_layers)
    return _output(outputs, all_layers), weights.refuse_fine_tuning


def stages(model: Any) -> dict[str, dict[str, Any]]:
    module = model.shims[0]._model
    return weights.by_stage(module, _architecture(module))


def traced(model: Any, predict: Callable[[], Any]) -> tuple[Any, list[Any]]:
    all_layers, model.attrs[_ALL_LAYERS] = model.attrs[_ALL_LAYERS], True
    try:
        output, callback = predict()
    finally:
        model.attrs[_ALL_LAYERS] = all_layers
    by_stage = list(zip(*output.all_outputs))
    if not all_layers:
        output = _output([layers[-1:] for layers in output.all_outputs], all_layers)
    return (output, callback), by_stage


def sample(model: Any) -> Any:
    return [numpy.arange(5, 8), numpy.arange(7, 9)]


def numbers(output: Any) -> list[Any]:
    return [layer for span in output.all_outputs for layer in span]


def like_the_module(model: Any, inputs: Any) -> Any:
    module = model.shims[0]._model
    encoder = Encoder(module.architecture, module.arrays)
    (padded,) = inputs.args
    outputs = encoder([Pieces(ids, ids != module.padding_idx) for ids in padded], True)
    return SimpleNamespace(all_outputs=[numpy.stack(rows) for rows in zip(*outputs)])


def _output(outputs: list[list[Any]], all_layers: bool) -> Any:
    from spacy_curated_transformers.models.output import TransformerModelOutput

    return TransformerModelOutput(outputs=outputs, last_layer_only=not all_layers)


def _architecture(module: Any) -> Architecture:
    """PyTorch's modules do not keep the config that they were made from."""
    if isinstance(module, weights.ArrayModule):
        return vars(module)["architecture"]
    encoder = module.curated_encoder
    name = type(encoder).__name__.removesuffix("Encoder")
    if name not in families.CURATED:
        raise Unsupported(f"an encoder of type {type(encoder).__name__} needs PyTorch")
    family = families.CURATED[name]
    tables = encoder.get_submodule(family.embeddings)
    layer = encoder.get_submodule(family.layer.format(index=0, group=0))
    activation = type(layer.ffn.activation).__name__
    return families.curated(
        name,
        embedding_width=tables.word_embeddings.embedding_dim,
        hidden_width=layer.mha.model_dim,
        intermediate_width=layer.ffn.intermediate.out_features,
        num_attention_heads=layer.mha.num_heads,
        num_hidden_layers=getattr(encoder, "num_hidden_layers", 0) or len(encoder.layers),
        num_hidden_groups=len(getattr(encoder, "groups", ())) or 1,
        hidden_act=_ACTIVATIONS.get(activation, activation),
        vocab_size=tables.word_embeddings.num_embeddings,
        type_vocab_size=tables.token_type_embeddings.num_embeddings,
        max_position_embeddings=tables.position_embeddings.num_embeddings,
        layer_norm_eps=tables.layer_norm.eps,
        padding_idx=encoder.padding_idx,
    )
