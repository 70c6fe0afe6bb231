"""Some code makes a plain NumpyOps, whatever is selected, where it only means "on the CPU"."""

from collections.abc import Callable
from typing import Any

import numpy

from ... import backend, settings
from ...patching.functions import Redirect, defined_in
from ...patching.patches import Patch, require, wrap
from ..hook import ARITHMETIC, Hook, Part


def _our_ops() -> Any:
    """The backend, unless it is not in use or the caller has asked for plain NumPy."""
    import thinc.backends

    current = thinc.backends.get_current_ops()
    if isinstance(current, backend.EndianSafeOps):
        return current
    if settings.backend_selected() and type(current) is not thinc.backends.NumpyOps:
        return backend.EndianSafeOps()
    return None


def _get_array_ops(original: Callable[..., Any], arr: Any) -> Any:
    return (isinstance(arr, numpy.ndarray) and _our_ops()) or original(arr)


def _to_cpu(original: Callable[..., Any], model: Any) -> None:
    if ops := _our_ops():
        model._to_ops(ops)
    else:
        original(model)


def _use_ops(original: Callable[..., Any], name: str, **options: Any) -> Any:
    # spaCy's current parser asks for "cpu" in the same places.
    return original("cpu" if name == "numpy" and _our_ops() else name, **options)


def _model_patches(module: Any) -> list[Patch]:
    require(module.Model, "_to_ops")
    return [Redirect(defined_in(module, "Model.to_cpu"), _to_cpu)]


HOOK = Hook(
    "cpu_ops",
    ARITHMETIC,
    "optimizers, to_cpu, with_cpu and the legacy parser use the backend",
    [
        Part(
            "thinc.backends",
            lambda module: [Redirect(defined_in(module, "get_array_ops"), _get_array_ops)],
            {"thinc/backends/__init__.py": "get_array_ops"},
        ),
        Part("thinc.model", _model_patches, {"thinc/model.py": "Model.to_cpu"}),
        Part(
            "spacy_legacy.architectures.parser", lambda module: [wrap(module, "use_ops", _use_ops)]
        ),
    ],
)
