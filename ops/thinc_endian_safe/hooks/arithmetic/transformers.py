"""PyTorch's bits depend on the CPU and the batch, so transformers predict on our kernels."""

import warnings
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from ... import backend
from ...backend.samples import wave
from ...errors import Unsupported
from ...formats import in_place, shims
from ...inference import plugins
from ...inference.plugins import weights
from ...patching.functions import redirect
from ...patching.patches import Gate, Original, Patch, SetAttribute, wrap
from .. import specimens
from ..hook import Part
from .layer_sums import sums_of


def _forward(original: Original, model: Any, X: Any, is_train: bool) -> Any:
    is_ours = not is_train and isinstance(model.ops, backend.EndianSafeOps)
    if is_ours and plugins.runner_of(model):
        try:
            return plugins.forward(model, X, is_train)
        except Unsupported as reason:
            warnings.warn(
                f"thinc-endian-safe leaves a transformer to PyTorch, so its bits can differ "
                f"between hosts: {reason}",
                RuntimeWarning,
                stacklevel=1,
            )
    return original(model, X, is_train)


def _from_bytes(original: Original, model: Any, bytes_data: bytes) -> Any:
    """Thinc would copy the transformer's weights out of the file only to pass them on."""
    if not any(node.shims and plugins.runner_of(node) for node in model.walk()):
        return original(model, bytes_data)
    return model.from_dict(in_place.unpack(bytes_data, "the model", shims.looks_like_one))


def _from_dict(original: Original, model: Any, msg: Any) -> Any:
    """The transformer loads first, so that if its weights do not fit, nothing has changed."""
    saved = list(msg.get("shims", ()))
    if not any(saved) or len(nodes := list(model.walk())) != len(saved):
        return original(model, msg)
    for index, node in enumerate(nodes):
        if len(saved[index]) == 1 and plugins.runner_of(node):
            weights.load(node.shims[0], saved[index][0])
            saved[index] = []
    return original(model, {**msg, "shims": saved})


def _float_of_one_item(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _mend_float(pipe: Any, gate: Gate) -> Patch:
    """It calls `float` on an array of one item, which NumPy 2.4 refuses."""
    return SetAttribute(pipe, "float", _float_of_one_item)


def _loss(module: Any) -> None:
    outputs = SimpleNamespace(all_outputs=[[SimpleNamespace(dataXd=wave(1, 1), lengths=wave(1))]])
    pipe = SimpleNamespace(model=specimens.predicting(outputs), name="a", frozen=True)
    module.CuratedTransformer._create_backprops(pipe, [], {"a": 0.0})[-1]([], ())


_LOADING = [redirect("Model.from_bytes", _from_bytes), wrap("Model.from_dict", _from_dict)]
_TRAINING = sums_of("spacy_curated_transformers.pipeline.transformer", _loss)

SUMMARY = "transformers predict on the backend"
PARTS = [
    # Each layer is its own sample.
    Part("thinc.layers.pytorchwrapper", [redirect("forward", _forward)]),
    Part("thinc.model", _LOADING),
    replace(_TRAINING, plans=[_mend_float, *_TRAINING.plans]),
]
