"""Proves every part when a pipeline or a model is ready, so that no request has to."""

from collections.abc import Callable
from typing import Any

from ..inference import plugins
from ..patching import trials
from ..patching.functions import redirect
from ..patching.patches import wrap
from . import proof
from .hook import THREADS, Hook, Part
from .pickling import set_state


def _then_prove(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    if not trials.current.get():
        proof.prove_all()
    return result


def _then_prove_layers(original: Callable[..., Any], holder: Any, *args: Any, **kwargs: Any) -> Any:
    """After a step that gives the layers their weights."""
    result = _then_prove(original, holder, *args, **kwargs)
    plugins.prove_all(holder)
    return result


_MODELS = [wrap(f"Model.{name}", _then_prove_layers) for name in ("initialize", "from_dict")]
_STEPS = "__init__", "add_pipe", "initialize", "from_disk", "from_bytes"
_PIPELINES = [
    *(wrap(f"Language.{name}", _then_prove) for name in _STEPS),
    redirect("Language.from_config", _then_prove),  # Another library may replace `__init__`.
    wrap("Language.__setstate__", _then_prove_layers, default=set_state),
]

HOOK = Hook(
    "early_proofs",
    THREADS,
    "hooks prove themselves as a pipeline loads, and not in a request",
    [Part("thinc.model", _MODELS), Part("spacy.language", _PIPELINES)],
)
