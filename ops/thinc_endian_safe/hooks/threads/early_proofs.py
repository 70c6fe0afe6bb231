"""Proves every part when a pipeline or a model is ready, so that no request has to."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ...inference import plugins
from ...patching import attempts
from ...patching.functions import redirect
from ...patching.patches import Original, wrap, wrap_setstate
from .. import proof
from ..hook import Part

_NEEDED_BY_THINC = "backend.coercion", "backend.ops", "entry_point"


def _then_prove(original: Original, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    if not attempts.current.get():
        proof.prove_all()
    return result


def _then_prove_layers(original: Original, holder: Any, *args: Any, **kwargs: Any) -> Any:
    """After a step that gives the layers their weights."""
    result = _then_prove(original, holder, *args, **kwargs)
    plugins.prove_all(holder)
    return result


@contextmanager
def _then_import_ours(module: Any) -> Iterator[None]:
    """Thinc would import these later, and a fork during an import leaves it locked for good."""
    yield
    names = [f"thinc_endian_safe.{name}" for name in _NEEDED_BY_THINC]
    if sys.modules.keys().isdisjoint(names):  # Or one of them may be what is importing Thinc.
        for name in names:
            import_module(name)


_MODELS = [wrap(f"Model.{name}", _then_prove_layers) for name in ("initialize", "from_dict")]
_STEPS = "__init__", "add_pipe", "initialize", "from_disk", "from_bytes"
_PIPELINES = [
    *(wrap(f"Language.{name}", _then_prove) for name in _STEPS),
    redirect("Language.from_config", _then_prove),  # Another library may replace `__init__`.
    wrap_setstate("Language", _then_prove_layers),
]

SUMMARY = "hooks prove themselves as a pipeline loads, and not in a request"
PARTS = [
    Part("thinc.backends", while_importing=_then_import_ours),
    Part("thinc.model", _MODELS),
    Part("spacy.language", _PIPELINES),
]
