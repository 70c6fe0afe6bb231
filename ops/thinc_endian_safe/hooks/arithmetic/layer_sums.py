"""Thinc's layers and losses sum with NumPy directly, which rounds differently on s390x."""

from ..hook import ARITHMETIC, Hook
from . import reductions

# A bias's gradient is a sum down the columns. With a single column, NumPy adds it pairwise.
_WITH_A_BIAS = (
    *("clipped_linear", "dish", "gelu", "hard_swish", "hard_swish_mobilenet", "linear", "maxout"),
    *("mish", "multisoftmax", "relu", "sigmoid", "softmax", "swish"),
)
_FUNCTIONS = {
    **{f"thinc.layers.{layer}": "forward" for layer in _WITH_A_BIAS},
    "thinc.layers.cauchysimilarity": "forward",
    "thinc.layers.parametricattention": "_apply_attention",
    "thinc.layers.parametricattention_v2": "_apply_attention",
    "thinc.loss": "CategoricalCrossentropy._get_loss_from_grad L2Distance.get_loss "
    "CosineDistance.get_similarity CosineDistance.get_grad CosineDistance.get_loss",
}

HOOK = Hook(
    "layer_sums",
    ARITHMETIC,
    "Thinc's layers and losses sum in x86's order",
    reductions.parts(_FUNCTIONS),
)
