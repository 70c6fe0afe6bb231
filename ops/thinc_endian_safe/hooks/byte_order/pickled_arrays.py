"""From protocol 5 on, a pickled array keeps its byte order, and no `asarray` sees it."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy

from ...byteorder import IS_BIG_ENDIAN, map_arrays, to_little, to_native
from ...patching.patches import Original, Plan, copy_plainly, wrap, wrap_setstate
from ..hook import Part
from ..specimens import are_little, cross_in_a_pickle, numbers, ragged

_NAME = "pickled_arrays"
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


def _to_dict(original: Original, model: Any) -> Any:
    # The dict is made to be pickled, and stock x86's `from_dict` takes its arrays as they are.
    message = original(model)
    return {**message, "params": map_arrays(message["params"], to_little)}


def state_plans(holder: str, map_state: Callable[..., Any] = map_arrays) -> list[Plan]:
    """The arrays in this class's attributes are pickled little-endian, and unpickled native."""

    def reduce(original: Original, instance: Any, protocol: int) -> Any:
        # It stays in the form that Python gives, so that a host without us can restore it.
        reduced = original(instance, protocol)
        states = [map_state(state, _keeping_ties(to_little)) for state in reduced[2:3]]
        return *reduced[:2], *states, *reduced[3:]

    def setstate(original: Original, instance: Any, state: Any) -> None:
        original(instance, map_state(state, _keeping_ties(to_native)))

    reading, writing = wrap_setstate(holder, setstate), wrap(f"{holder}.__reduce_ex__", reduce)
    return [reading, writing] if IS_BIG_ENDIAN else [reading]


def _map_model_output(state: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    output = state["model_output"]
    items = dict(output)
    mapped = map_arrays(items, convert)
    return state if mapped is items else {**state, "model_output": type(output)(**mapped)}


def _parameters_cross(module: Any) -> bool:
    def hold(weights: Any) -> Any:
        return module.ParamServer({(1, "W"): weights})

    return cross_in_a_pickle(_NAME, hold, lambda server: server.get_param(1, "W"))


def _momenta_cross(module: Any) -> bool:
    def hold(momentum: Any) -> Any:
        (optimizer := module.Adam(0.1)).mom1[1, "W"] = momentum
        return optimizer

    return cross_in_a_pickle(_NAME, hold, lambda optimizer: optimizer.mom1[1, "W"])


def _dicts_are_little(module: Any) -> bool:
    model = module.Model("known", _dicts_are_little, params={"W": numbers().astype("f")})
    return are_little(model.to_dict()["params"][0]["W"])


def _ragged_crosses(module: Any) -> bool:
    return cross_in_a_pickle(_NAME, lambda X: ragged(X, 2), lambda holder: holder.data)


def _trf_data_crosses(module: Any) -> bool:
    def hold(array: Any) -> Any:
        data = module.TransformerData.empty()
        data.model_output["last_hidden_state"] = data.wordpieces.attention_mask = array
        return data

    return all(
        cross_in_a_pickle(_NAME, hold, take)
        for take in (lambda data: data.tensors[0], lambda data: data.wordpieces.attention_mask)
    )


# A shallow copy would go through the state too, and must share the arrays.
_RAGGED = [*state_plans("Ragged"), wrap("Ragged.__copy__", default=copy_plainly)]
_TRF_DATA = [*state_plans("WordpieceBatch"), *state_plans("TransformerData", _map_model_output)]
_TO_DICT = [wrap("Model.to_dict", _to_dict)]

SUMMARY = "pickled models, optimizers and transformers' outputs cross"
PARTS = [
    Part("thinc.backends", state_plans("ParamServer"), "pickling models", _parameters_cross),
    Part("thinc.optimizers", state_plans("Optimizer"), "pickling optimizers", _momenta_cross),
    Part("thinc.types", _RAGGED, "pickling ragged arrays", _ragged_crosses),
    Part("spacy_transformers.data_classes", _TRF_DATA, "pickling trf_data", _trf_data_crosses),
]
if IS_BIG_ENDIAN:
    PARTS.append(Part("thinc.model", _TO_DICT, "model dicts", _dicts_are_little))
