"""LayerNorm sums with NumPy and not through the ops, and NumPy rounds differently on s390x.

A matrix goes to our kernel. Anything else runs Thinc's own code, with its sums and its
root rerouted.
"""

from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy

from ... import _kernels, backend
from ...backend import sums
from ...backend.samples import wave
from ...byteorder import is_float32
from ...patching import attempts
from ...patching.functions import redirect
from ...patching.patches import Original
from ...patching.rewriting import reroute
from .. import specimens
from ..hook import Part
from .layer_sums import learning

_MODULE = "thinc.layers.layernorm"
_wants_our_root = ContextVar("wants_our_root", default=False)


def _with_our_root(original: Original, *args: Any) -> Any:
    return attempts.with_value(_wants_our_root, True, original, *args)


def _needs_numpy(array: Any, shape: tuple[int, ...]) -> bool:
    """Whether it has another type, or may broadcast. The kernel refuses any other wrong shape."""
    if not is_float32(array):
        return True
    return array.shape != shape and (array.ndim != len(shape) or 1 in array.shape)


def _forward(original: Original, model: Any, X: Any, is_train: bool) -> Any:
    if not isinstance(model.ops, backend.EndianSafeOps):
        return original(model, X, is_train)
    # NumPy sums a single column in another order than the kernel does.
    if not (is_float32(X) and X.ndim == 2 and X.shape[1] > 1):
        return _with_our_root(original, model, X, is_train)
    G, b = model.get_param("G"), model.get_param("b")
    if _needs_numpy(G, X.shape[1:]) or _needs_numpy(b, X.shape[1:]):
        return _with_our_root(original, model, X, is_train)
    Y, moments = _kernels.layer_norm(X, G, b)

    def backprop(dY: Any) -> Any:
        if _needs_numpy(dY, X.shape):
            return _with_our_root(original, model, X, is_train)[1](dY)
        dX, dG, db = _kernels.backprop_layer_norm(dY, X, G, moments)
        model.inc_grad("b", db)
        model.inc_grad("G", dG)
        return dX

    return Y, backprop


class _Variance(numpy.ndarray):
    """NumPy's own power function has other values on AVX-512."""

    def __array_wrap__(self, array: Any, context: Any = None, *_: Any) -> Any:
        """Only a constant is added to it. Any other result is plain, and so are its sums."""
        return array.view(_Variance if context and context[0] is numpy.add else numpy.ndarray)

    def __pow__(self, exponent: Any, modulus: None = None, /) -> Any:
        plain = self.view(numpy.ndarray)
        return _kernels.inverse_root(plain) if exponent == -0.5 else plain**exponent


def reduce_in_fixed_order(reduce: Any, *args: Any, **kwargs: Any) -> Any:
    result = sums.call_in_fixed_order(reduce, *args, **kwargs)
    is_ours = reduce.__name__ == "var" and is_float32(result) and _wants_our_root.get()
    return result.view(_Variance) if is_ours else result


def _sample(module: Any) -> Any:
    layer = specimens.ready(module.LayerNorm(6))
    # The last row varies so little that the constant under the root counts.
    X = wave(3, 6) * numpy.array([[1], [30], [1e-4]], "f")
    Y, backprop = layer.begin_update(X)
    return Y, backprop(wave(6, 3).T * X), layer.get_grad("G"), layer.get_grad("b")


_PLANS = [reroute(sums.METHODS, reduce_in_fixed_order), redirect("forward", _forward)]
_SUMS = "mean var sum sum sum sum"

SUMMARY = "LayerNorm runs on the backend"
PARTS = [
    Part(_MODULE, _PLANS, "LayerNorm", sample=_sample),
    Part(_MODULE, [], "LayerNorm's sums", sample=partial(learning, "LayerNorm"), rerouted=_SUMS),
]
