"""From protocol 5 on, a pickled array keeps its byte order, and no `asarray` sees it."""

import sys
import weakref
from collections.abc import Callable
from typing import Any

import numpy
from thinc.backends import ParamServer
from thinc.model import Model
from thinc.optimizers import Optimizer

from ...byteorder import map_arrays, to_little, to_native
from ...patching.patches import Patch, add_method, wrap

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


def _getstate(holder: Any) -> Any:
    slots = {name: getattr(holder, name) for name in _slots(holder) if hasattr(holder, name)}
    attributes = getattr(holder, "__dict__", None) or None
    # The form that Python gives by default, so that a host without us can restore it.
    state = (attributes, slots) if slots else attributes
    return map_arrays(state, _keeping_ties(to_little))


def _setstate(holder: Any, state: Any) -> None:
    state = map_arrays(state, _keeping_ties(to_native))
    for part in state if isinstance(state, tuple) else (state,):
        for name, value in (part or {}).items():
            setattr(holder, name, value)


def _slots(holder: Any) -> list[str]:
    names = [name for cls in type(holder).__mro__ for name in vars(cls).get("__slots__", ())]
    return [name for name in names if name not in ("__dict__", "__weakref__")]


def _to_dict(original: Callable[..., Any], model: Any) -> Any:
    # The dict is made to be pickled, and stock x86's `from_dict` takes its arrays as they are.
    message = original(model)
    return {**message, "params": map_arrays(message["params"], to_little)}


def patches() -> list[Patch]:
    holders = (ParamServer, Optimizer)
    reading = [add_method(holder, "__setstate__", _setstate) for holder in holders]
    writing = [add_method(holder, "__getstate__", _getstate) for holder in holders]
    writing.append(wrap(Model, "to_dict", _to_dict))
    return reading + writing if sys.byteorder == "big" else reading
