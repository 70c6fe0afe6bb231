"""Some code makes a plain NumpyOps, whatever is selected, where it only means "on the CPU"."""

from collections.abc import Callable
from typing import Any

from ... import backend, settings
from ...patching.functions import redirect
from ...patching.patches import wrap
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


def _get_array_ops(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    theirs = original(*args, **kwargs)
    return (theirs.name == "numpy" and _our_ops()) or theirs


def _to_cpu(original: Callable[..., Any], model: Any) -> None:
    original(model)
    if ops := _our_ops():
        for layer in model.walk():
            layer.ops = ops


def _use_ops(original: Callable[..., Any], name: str, **options: Any) -> Any:
    # spaCy's current parser asks for "cpu" in the same places.
    return original("cpu" if name == "numpy" and _our_ops() else name, **options)


HOOK = Hook(
    "cpu_ops",
    ARITHMETIC,
    "optimizers, to_cpu, with_cpu and the legacy parser use the backend",
    [
        Part("thinc.backends", [redirect("get_array_ops", _get_array_ops)]),
        Part("thinc.model", [wrap("Model.to_cpu", _to_cpu)]),
        Part("spacy_legacy.architectures.parser", [wrap("use_ops", _use_ops)]),
    ],
)
