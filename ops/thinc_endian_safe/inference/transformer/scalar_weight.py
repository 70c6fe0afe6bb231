"""ScalarWeight: a learned mix of all of an encoder's outputs, scale * sum(softmax(w)[i] * X[i])."""

from collections.abc import Sequence
from typing import Any

import numpy

from ... import _kernels
from ...backend import sums

_DROPPED = numpy.float32(-10_000)


def shares_of(layer_weights: Any, dropout: float = 0.0) -> Any:
    if dropout:
        is_dropped = numpy.random.uniform(size=len(layer_weights)) < dropout
        layer_weights = layer_weights + is_dropped * _DROPPED
    return _kernels.softmax(layer_weights)


def mix(layers: Sequence[Any], shares: Any, scale: Any) -> Any:
    if len(layers) != len(shares):
        raise ValueError(f"ScalarWeight mixes {len(shares)} layers, but was given {len(layers)}")
    total = layers[0] * shares[0]
    for layer, share in zip(layers[1:], shares[1:]):
        total += layer * share
    return total * scale


def gradients(layers: Sequence[Any], shares: Any, scale: Any, dY: Any) -> tuple[Any, Any, Any]:
    """Of the layers, of the layers' weights, and of the scale."""
    agreement = numpy.array([sums.total(dY * layer) for layer in layers], "f")
    d_scale = sums.total(shares * agreement, keepdims=True)
    d_layers = [dY * (share * scale) for share in shares]
    return d_layers, shares * scale * (agreement - d_scale), d_scale
