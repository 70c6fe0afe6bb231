"""LayerNorm sums with NumPy and not through the ops, and NumPy rounds differently on s390x.

A matrix goes to our kernel. Anything else runs Thinc's own code, with its sums and its
root rerouted.
"""

from collections.abc import Callable
from typing import Any

import numpy

from ... import _kernels, backend
from ...byteorder import is_float32
from ...patching.functions import Redirect, defined_in
from ...patching.patches import Patch
from ..hook import ARITHMETIC, Hook, Part
from .reductions import in_fixed_order

_HELPERS = "_begin_update_scale_shift _get_moments _get_d_moments"


def _needs_numpy(array: Any, shape: tuple[int, ...]) -> bool:
    """Whether it has another type, or may broadcast. The kernel refuses any other wrong shape."""
    if not is_float32(array):
        return True
    return array.shape != shape and (array.ndim != len(shape) or 1 in array.shape)


def _forward(original: Callable[..., Any], model: Any, X: Any, is_train: bool) -> Any:
    # NumPy sums a single column in another order than the kernel does.
    is_matrix = is_float32(X) and X.ndim == 2 and X.shape[1] > 1
    if not (is_matrix and isinstance(model.ops, backend.EndianSafeOps)):
        return original(model, X, is_train)
    G, b = model.get_param("G"), model.get_param("b")
    if _needs_numpy(G, X.shape[1:]) or _needs_numpy(b, X.shape[1:]):
        return original(model, X, is_train)
    Y, moments = _kernels.layer_norm(X, G, b)

    def backprop(dY: Any) -> Any:
        if _needs_numpy(dY, X.shape):
            return original(model, X, is_train)[1](dY)
        dX, dG, db = _kernels.backprop_layer_norm(dY, X, G, moments)
        model.inc_grad("b", db)
        model.inc_grad("G", dG)
        return dX

    return Y, backprop


class _Variance(numpy.ndarray):
    """NumPy's own power function has other values on AVX-512."""

    def __pow__(self, exponent: Any, modulus: None = None, /) -> Any:
        plain = self.view(numpy.ndarray)
        return _kernels.inverse_root(plain) if exponent == -0.5 else plain**exponent


def _get_moments(original: Callable[..., Any], ops: Any, X: Any) -> Any:
    count, mean, variance = original(ops, X)
    is_ours = is_float32(variance) and isinstance(ops, backend.EndianSafeOps)
    return count, mean, variance.view(_Variance) if is_ours else variance


def _patches(layernorm: Any) -> list[Patch]:
    return [
        *in_fixed_order(_HELPERS, layernorm),
        Redirect(defined_in(layernorm, "_get_moments"), _get_moments),
        Redirect(defined_in(layernorm, "forward"), _forward),
    ]


HOOK = Hook(
    "layer_norm",
    ARITHMETIC,
    "LayerNorm runs on the backend",
    [
        Part(
            "thinc.layers.layernorm", _patches, {"thinc/layers/layernorm.py": f"forward {_HELPERS}"}
        )
    ],
)
