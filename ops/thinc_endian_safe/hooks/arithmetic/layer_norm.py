"""LayerNorm sums with NumPy and not through the ops, and NumPy rounds differently on s390x."""

from collections.abc import Callable
from typing import Any

import numpy
from thinc.layers import layernorm

from ... import backend
from ...patching.patches import Patch, Redirect


def _forward(original: Callable[..., Any], model: Any, X: Any, is_train: bool) -> Any:
    ours = isinstance(model.ops, backend.EndianSafeOps) and isinstance(X, numpy.ndarray)
    if not (ours and X.dtype.char == "f" and X.ndim == 2):
        return original(model, X, is_train)
    Y, gradients = model.ops._layer_norm(X, model.get_param("G"), model.get_param("b"))

    def backprop(dY: Any) -> Any:
        dX, dG, db = gradients(dY)
        model.inc_grad("b", db)
        model.inc_grad("G", dG)
        return dX

    return Y, backprop


def patches() -> list[Patch]:
    return [Redirect(layernorm.forward, _forward)]
