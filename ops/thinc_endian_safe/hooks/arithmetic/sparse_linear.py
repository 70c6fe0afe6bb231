"""SparseLinear has loops of its own, which compilers fuse on s390x and not on x86."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from ... import _kernels, backend
from ...backend import sums
from ...byteorder import to_native
from ...patching.patches import Patch, wrap


def _begin_update(original: Callable[..., Any], model: Any, *features: Any) -> Any:
    if not isinstance(model.ops, backend.EndianSafeOps):
        return original(model, *map(to_native, features))
    layout = model.get_dim("length"), model.attrs["v1_indexing"]

    def backprop(d_scores: Any) -> Any:
        if d_scores.shape != scores.shape:
            raise ValueError(f"d_scores must have shape {scores.shape}, not {d_scores.shape}")
        model.inc_grad("W", _kernels.backprop_sparse_linear(features, d_scores, *layout))
        model.inc_grad("b", sums.total(d_scores, 0))
        return features

    scores = _kernels.sparse_linear(features, model.get_param("W"), model.get_param("b"), *layout)
    return scores, backprop


def patches() -> list[Patch]:
    return [wrap(import_module("thinc.layers.sparselinear"), "_begin_cpu_update", _begin_update)]
