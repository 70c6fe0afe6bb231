"""From protocol 5 on, a pickled array keeps its byte order, and no `asarray` sees it."""

import sys
import weakref
from collections.abc import Callable
from typing import Any

import numpy

from ...backend.copying import copy_plainly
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


def _to_dict(original: Callable[..., Any], model: Any) -> Any:
    # The dict is made to be pickled, and stock x86's `from_dict` takes its arrays as they are.
    message = original(model)
    return {**message, "params": map_arrays(message["params"], to_little)}


def state_patches(holder: type, map_state: Callable[..., Any] = map_arrays) -> list[Patch]:
    """The arrays in this class's attributes are pickled little-endian, and unpickled native."""

    def getstate(original: Callable[..., Any], instance: Any) -> Any:
        # It stays in the form that Python gives, so that a host without us can restore it.
        return map_state(original(instance), _keeping_ties(to_little))

    def setstate(original: Callable[..., Any], instance: Any, state: Any) -> None:
        original(instance, map_state(state, _keeping_ties(to_native)))

    patches = [wrap(holder, "__setstate__", setstate, default=set_state)]
    if sys.byteorder == "big":
        patches.append(wrap(holder, "__getstate__", getstate, default=get_state))
    return patches


def _ragged_patches(types: Any) -> list[Patch]:
    # A shallow copy would go through the state too, and must share the arrays.
    shallow = wrap(
        types.Ragged, "__copy__", lambda copy, ragged: copy(ragged), default=copy_plainly
    )
    return [*state_patches(types.Ragged), shallow]


def _map_model_output(state: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    output = state["model_output"]
    items = dict(output)
    mapped = map_arrays(items, convert)
    return state if mapped is items else {**state, "model_output": type(output)(**mapped)}


def _trf_data_patches(module: Any) -> list[Patch]:
    return [
        *state_patches(module.WordpieceBatch),
        *state_patches(module.TransformerData, _map_model_output),
    ]


def _model_patches(module: Any) -> list[Patch]:
    return [wrap(module.Model, "to_dict", _to_dict)] if sys.byteorder == "big" else []


HOOK = Hook(
    "pickled_arrays",
    BYTE_ORDER,
    "pickled models, optimizers and transformers' outputs cross",
    [
        Part("thinc.backends", lambda backends: state_patches(backends.ParamServer)),
        Part("thinc.optimizers", lambda optimizers: state_patches(optimizers.Optimizer)),
        Part("thinc.model", _model_patches),
        Part("thinc.types", _ragged_patches),
        Part("spacy_transformers.data_classes", _trf_data_patches),
    ],
)
