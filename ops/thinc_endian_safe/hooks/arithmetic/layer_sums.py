"""Thinc's layers and losses sum with NumPy directly, which rounds differently on s390x."""

from ..hook import ARITHMETIC, Hook
from . import reductions

# A bias's gradient is a sum down the columns. With a single column, NumPy adds it pairwise.
_WITH_A_BIAS = (
    *("clipped_linear", "dish", "gelu", "hard_swish", "hard_swish_mobilenet", "linear", "maxout"),
    *("mish", "multisoftmax", "relu", "sigmoid", "softmax", "swish"),
)
_LAYERS = (*_WITH_A_BIAS, "cauchysimilarity", "parametricattention", "parametricattention_v2")

HOOK = Hook(
    "layer_sums",
    ARITHMETIC,
    "Thinc's layers and losses sum in x86's order",
    reductions.parts(*(f"thinc.layers.{layer}" for layer in _LAYERS), "thinc.loss"),
)
