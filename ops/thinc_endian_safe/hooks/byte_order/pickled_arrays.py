"""From protocol 5 on, a pickled array keeps its byte order, and no `asarray` sees it."""

import sys
import weakref
from collections.abc import Callable
from typing import Any

import numpy

from ...byteorder import map_arrays, to_little, to_native
from ...patching.patches import Patch, wrap
from ..hook import BYTE_ORDER, Hook, Part
from ..pickling import get_state, set_state

_copies: "weakref.WeakValueDictionary[tuple[int, Any], Any]" = weakref.WeakValueDictionary()
_sources: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


def _keeping_ties(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Layers that shared one array must still share one after each has converted it."""

    def convert_once(array: Any) -> Any:
        key = (id(array), convert)
        earlier = _copies.get(key) if _sources.get(id(array)) is array else None
        # An earlier pickle may still hold a copy from before the weights were updated.
        if earlier is not None and numpy.array_equal(earlier, array):
            return earlier
        converted = convert(array)
        if converted is not array:
            _sources[id(array)], _copies[key] = array, converted
        return converted

    return convert_once


def _getstate(original: Callable[..., Any], holder: Any) -> Any:
    # It stays in the form that Python gives, so that a host without us can restore it.
    return map_arrays(original(holder), _keeping_ties(to_little))


def _setstate(original: Callable[..., Any], holder: Any, state: Any) -> None:
    original(holder, map_arrays(state, _keeping_ties(to_native)))


def _to_dict(original: Callable[..., Any], model: Any) -> Any:
    # The dict is made to be pickled, and stock x86's `from_dict` takes its arrays as they are.
    message = original(model)
    return {**message, "params": map_arrays(message["params"], to_little)}


def _state_patches(holder: type) -> list[Patch]:
    patches = [wrap(holder, "__setstate__", _setstate, default=set_state)]
    if sys.byteorder == "big":
        patches.append(wrap(holder, "__getstate__", _getstate, default=get_state))
    return patches


def _model_patches(module: Any) -> list[Patch]:
    return [wrap(module.Model, "to_dict", _to_dict)] if sys.byteorder == "big" else []


HOOK = Hook(
    "pickled_arrays",
    BYTE_ORDER,
    "pickled models and optimizers cross",
    [
        Part("thinc.backends", lambda backends: _state_patches(backends.ParamServer)),
        Part("thinc.optimizers", lambda optimizers: _state_patches(optimizers.Optimizer)),
        Part("thinc.model", _model_patches),
    ],
)
