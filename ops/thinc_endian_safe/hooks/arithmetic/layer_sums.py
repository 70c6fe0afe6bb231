"""Thinc's layers and losses sum plain arrays with NumPy, which rounds differently on s390x.

NumPy must stay as it is for everyone else, so each listed module has its own sums rerouted.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...backend import sums
from ...backend.samples import wave
from ...patching.rewriting import reroute
from .. import specimens
from ..hook import Part

# A bias's gradient is a sum down the columns. With a single column, NumPy adds it pairwise.
_WITH_A_BIAS = {
    "clipped_linear": "ClippedLinear",
    "hard_swish": "HardSwish",
    "hard_swish_mobilenet": "HardSwishMobilenet",
    **{name.lower(): name for name in ("Dish", "Gelu", "Linear", "Maxout", "Mish", "Relu")},
    **{name.lower(): name for name in ("Sigmoid", "Softmax", "Swish")},
}


def sums_of(module: str, sample: Callable[[Any], Any], calls: str = "sum") -> Part:
    plan = reroute(sums.METHODS, sums.call_in_fixed_order)
    return Part(module, [plan], f"the sums of {module}", sample=sample, rerouted=calls)


def learning(name: str, module: Any, X: Any = None, **options: Any) -> None:
    layer = specimens.ready(getattr(module, name)(**options), nI=1, nO=1)
    Y, backprop = layer.begin_update(wave(2, 1) if X is None else X)
    backprop(Y)


def _attending(name: str, module: Any) -> None:
    learning(name, module, specimens.ragged(wave(2, 1), 2))


def _comparing(module: Any) -> None:
    learning("CauchySimilarity", module, (wave(2, 1), wave(2, 1)))


def _losses(module: Any) -> None:
    for each in module.CategoricalCrossentropy(), module.L2Distance(), module.CosineDistance():
        each(abs(wave(2, 2)), abs(wave(2, 2)))


SUMMARY = "Thinc's layers and losses sum in x86's order"
PARTS = [
    *(
        sums_of(f"thinc.layers.{module}", partial(learning, name))
        for module, name in _WITH_A_BIAS.items()
    ),
    sums_of("thinc.layers.multisoftmax", partial(learning, "MultiSoftmax", nOs=(1,))),
    sums_of("thinc.layers.cauchysimilarity", _comparing, "sum sum"),
    sums_of("thinc.layers.parametricattention", partial(_attending, "ParametricAttention")),
    sums_of("thinc.layers.parametricattention_v2", partial(_attending, "ParametricAttention_v2")),
    sums_of("thinc.loss", _losses, "sum " * 5 + "norm " * 4),
]
