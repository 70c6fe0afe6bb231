"""The ScalarWeight layer of spacy-curated-transformers."""

from collections.abc import Callable
from typing import Any

import numpy
from thinc.types import Ragged

from ...backend.samples import wave
from ..transformer import scalar_weight
from . import weights


def forward(model: Any, docs: list[list[Ragged]], is_train: bool) -> Any:
    module, arrays = model.shims[0]._model, stages(model)["mix"]
    shares = scalar_weight.shares_of(arrays["layer_weights"], module.dropout_prob * is_train)
    scale = arrays["scale"].copy()
    inputs = [[layer.dataXd for layer in doc] for doc in docs]

    def backprop(d_mixed: list[Ragged]) -> list[list[Ragged]]:
        d_docs = []
        for layers, dY in zip(inputs, d_mixed):
            d_layers, *d_arrays = scalar_weight.gradients(layers, shares, scale, dY.dataXd)
            for name, gradient in zip(("layer_weights", "scale"), d_arrays):
                module.gradients[name] = module.gradients.get(name, 0) + gradient
            d_docs.append([Ragged(each, dY.lengths) for each in d_layers])
        return d_docs

    mixed = [scalar_weight.mix(layers, shares, scale) for layers in inputs]
    return [Ragged(Y, doc[0].lengths) for Y, doc in zip(mixed, docs)], backprop


def stages(model: Any) -> dict[str, Any]:
    module = model.shims[0]._model
    layers = len(module.state_dict()["layer_weights"])
    return {"mix": weights.arrays_of(module, {"layer_weights": (layers,), "scale": (1,)})}


def traced(model: Any, predict: Callable[[], Any]) -> tuple[Any, list[Any]]:
    result = predict()
    return result, [result[0]]


def sample(model: Any) -> Any:
    layers = len(stages(model)["mix"]["layer_weights"])
    return [
        [Ragged(rows, numpy.array([length], "i")) for rows in wave(layers, length, 2)]
        for length in (3, 1)
    ]


def numbers(output: Any) -> list[Any]:
    return [doc.dataXd for doc in output]


def like_the_module(model: Any, inputs: Any) -> Any:
    arrays, (padded,) = stages(model)["mix"], inputs.args
    shares = scalar_weight.shares_of(arrays["layer_weights"], 0)
    return numpy.stack(
        [scalar_weight.mix(list(doc.swapaxes(0, 1)), shares, arrays["scale"]) for doc in padded]
    )
