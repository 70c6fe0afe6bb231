"""Sends prediction with spaCy's standard embedding and encoder through their fused paths."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ... import settings
from ...inference import embedding, recognition, window_encoder
from ...patching.functions import Redirect, defined_in
from ...patching.patches import Patch, SetEntry
from ..hook import SPEED, Hook, Part

# For each layer, the logic that the fused paths replace.
_THINC_LAYERS = {
    "array_getitem": "forward",
    "chain": "forward",
    "concatenate": "forward _array_forward _ragged_forward",
    "dropout": "forward",
    "expand_window": "forward _expand_window_floats",
    "hashembed": "forward",
    "layernorm": "forward _begin_update_scale_shift _get_moments",
    "list2ragged": "forward",
    "maxout": "forward",
    "ragged2list": "forward",
    "residual": "forward",
    "with_array": "forward _list_forward _ragged_forward",
}
_PADDING = {"thinc/backends/ops.py": "Ops.flatten Ops.unflatten"}
# These still run as they are.
_SPACY_LAYERS = ("featureextractor", "staticvectors")


def _predict(block: Any, original: Callable[..., Any], model: Any, X: Any, is_train: bool) -> Any:
    Y = block and block.predict(X)
    if Y is None:
        return original(model, X, is_train)
    # Thinc allows a backward pass after a prediction, though nothing in spaCy takes one.
    return Y, lambda dY: original(model, X, False)[1](dY)


def _chain(original: Callable[..., Any], model: Any, X: Any, is_train: bool) -> Any:
    return _predict(None if is_train else embedding.recognise(model), original, model, X, is_train)


def _with_array(original: Callable[..., Any], model: Any, Xseq: Any, is_train: bool) -> Any:
    block = None if is_train else window_encoder.recognise(model)
    return _predict(block, original, model, Xseq, is_train)


def _patches(kind: str, module: Any) -> list[Patch]:
    forward = defined_in(module, "forward")
    patches: list[Patch] = [SetEntry(recognition.KINDS, forward, kind)]
    if fused := {"chain": _chain, "with_array": _with_array}.get(kind):
        patches.append(Redirect(forward, fused))
    return patches


HOOK = Hook(
    "fused_layers",
    SPEED,
    "the standard embedding and encoder predict in a few compiled calls",
    [
        *(
            Part(
                f"thinc.layers.{kind}",
                partial(_patches, kind),
                {f"thinc/layers/{kind}.py": logic, **(_PADDING if kind == "with_array" else {})},
            )
            for kind, logic in _THINC_LAYERS.items()
        ),
        *(Part(f"spacy.ml.{kind}", partial(_patches, kind)) for kind in _SPACY_LAYERS),
    ],
    # Whoever skips that hook has asked for NumPy's layer norm.
    needed=lambda: "layer_norm" not in settings.skipped_hooks(),
)
