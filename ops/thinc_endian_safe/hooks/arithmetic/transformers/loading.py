"""Loads a transformer's weights without a copy, and before the rest of its model."""

from collections.abc import Callable
from typing import Any

from ....inference import plugins
from ....patching.functions import redirect
from ....patching.patches import wrap
from ...hook import Part


def _from_bytes(original: Callable[..., Any], model: Any, bytes_data: bytes) -> Any:
    """Thinc would copy the transformer's weights out of the file only to pass them on."""
    if not any(node.shims and plugins.runner_of(node) for node in model.walk()):
        return original(model, bytes_data)
    from ....formats import lending, shims

    return model.from_dict(lending.unpack(bytes_data, "the model", shims.looks_like_one))


def _from_dict(original: Callable[..., Any], model: Any, msg: Any) -> Any:
    """The transformer loads first, so that if its weights do not fit, nothing has changed."""
    saved = list(msg.get("shims", ()))
    if not any(saved) or len(nodes := list(model.walk())) != len(saved):
        return original(model, msg)
    for index, node in enumerate(nodes):
        if len(saved[index]) == 1 and plugins.runner_of(node):
            from ....inference.plugins import weights

            weights.load(node.shims[0], saved[index][0])
            saved[index] = []
    return original(model, {**msg, "shims": saved})


_PLANS = [redirect("Model.from_bytes", _from_bytes), wrap("Model.from_dict", _from_dict)]
PARTS = [Part("thinc.model", _PLANS)]
