"""Sends the plug-ins' predictions to our kernels. Each layer is its own sample there."""

import warnings
from collections.abc import Callable
from typing import Any

from .... import backend
from ....inference import plugins
from ....patching.functions import redirect
from ...hook import Part


def _forward(original: Callable[..., Any], model: Any, X: Any, is_train: bool) -> Any:
    is_ours = not is_train and isinstance(model.ops, backend.EndianSafeOps)
    if is_ours and plugins.runner_of(model):
        from ....inference.transformer.architecture import Unsupported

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


PARTS = [Part("thinc.layers.pytorchwrapper", [redirect("forward", _forward)])]
