"""Some code makes a plain NumpyOps, whatever is selected, where it only means "on the CPU"."""

from typing import Any

from ... import backend, settings
from ...patching.functions import redirect
from ...patching.patches import Original, wrap
from .. import specimens
from ..hook import Part

_CHOOSING = "choosing the ops of the CPU"
_LEGACY_PARSER = "spacy_legacy.architectures.parser"


def _our_ops() -> Any:
    """The backend, unless it is not in use or the caller has asked for plain NumPy."""
    import thinc.backends

    current = thinc.backends.context_ops.get()  # In a new thread, `get_current_ops` imports.
    if isinstance(current, backend.EndianSafeOps):
        return current
    if settings.backend_selected() and type(current) is not thinc.backends.NumpyOps:
        return backend.EndianSafeOps()
    return None


def _get_array_ops(original: Original, /, *args: Any, **kwargs: Any) -> Any:
    theirs = original(*args, **kwargs)
    return (theirs.name == "numpy" and _our_ops()) or theirs


def _to_cpu(original: Original, model: Any) -> None:
    original(model)
    if ops := _our_ops():
        for layer in model.walk():
            layer.ops = ops


def _use_ops(original: Original, name: str, **options: Any) -> Any:
    # spaCy's current parser asks for "cpu" in the same places.
    return original("cpu" if name == "numpy" and _our_ops() else name, **options)


def _ask_for_the_backend() -> Any:
    from thinc.backends import context_ops

    context_ops.set(backend.EndianSafeOps())  # A proof has a context of its own.
    return specimens.predicting(None)


def _arrays_get_it(module: Any) -> bool:
    return _ask_for_the_backend().ops.name == module.get_array_ops(specimens.numbers()).name


def _models_keep_it(module: Any) -> bool:
    (model := _ask_for_the_backend()).to_cpu()
    return isinstance(model.ops, backend.EndianSafeOps)


def _the_legacy_parser_gets_it(module: Any) -> bool:
    from thinc.backends import get_ops

    model = module.TransitionBasedParser_v1(_ask_for_the_backend(), "ner", False, 1, 1, True)
    return model.get_ref("upper").ops.name == get_ops("cpu").name


SUMMARY = "optimizers, to_cpu, with_cpu and the legacy parser use the backend"
PARTS = [
    Part("thinc.backends", [redirect("get_array_ops", _get_array_ops)], _CHOOSING, _arrays_get_it),
    Part("thinc.model", [wrap("Model.to_cpu", _to_cpu)], _CHOOSING, _models_keep_it),
    Part(_LEGACY_PARSER, [wrap("use_ops", _use_ops)], _CHOOSING, _the_legacy_parser_gets_it),
]
