"""SparseLinear has loops of its own, which compilers fuse on s390x and not on x86."""

from functools import partial
from typing import Any

import numpy

from ... import _kernels, backend
from ...backend.samples import wave
from ...byteorder import to_native
from ...patching.patches import Original, wrap
from .. import specimens
from ..hook import Part


def _layout(model: Any) -> tuple[int, bool]:
    return model.get_dim("length"), model.attrs["v1_indexing"]


def _begin_update(original: Original, model: Any, *features: Any) -> Any:
    if not isinstance(model.ops, backend.EndianSafeOps):
        return original(model, *map(to_native, features))
    W, b = model.get_param("W"), model.get_param("b")
    scores = _kernels.sparse_linear(features, W, b, *_layout(model))
    # Not a closure, since Thinc's callback can be pickled.
    return scores, partial(_backprop, model, features, scores.shape)


def _backprop(model: Any, features: Any, shape: tuple[int, int], d_scores: Any) -> Any:
    if d_scores.shape != shape:
        raise ValueError(f"d_scores must have shape {shape}, not {d_scores.shape}")
    model.inc_grad("W", _kernels.backprop_sparse_linear(features, d_scores, *_layout(model)))
    # Row by row, as Thinc does. NumPy would add a single column pairwise.
    d_bias = numpy.zeros((1, shape[1]), "f")
    _kernels.scatter_add(d_bias, numpy.zeros(shape[0], "int64"), d_scores)
    model.inc_grad("b", d_bias[0])
    return features


def _sample(module: Any) -> Any:
    keys = numpy.array([5, 2**40 + 1, 2**63 + 9, 5], "uint64")
    results: list[Any] = []
    for layer in module.SparseLinear(2, 16), module.SparseLinear_v2(2, 16):
        specimens.ready(layer).set_param("W", wave(32))
        layer.set_param("b", wave(2))
        scores, backprop = layer.begin_update((keys, wave(4), numpy.array([3, 1], "i")))
        backprop(wave(2, 2))
        results += scores, layer.get_grad("W"), layer.get_grad("b")
    return results


_PLANS = [wrap("_begin_cpu_update", _begin_update)]

SUMMARY = "SparseLinear runs on the backend"
PARTS = [Part("thinc.layers.sparselinear", _PLANS, "SparseLinear", sample=_sample)]
