"""A layer's attrs as JSON that keeps their Python types. Nothing is pickled."""

import base64
import copy
import json
from collections import Counter, OrderedDict, defaultdict
from typing import Any

import numpy
from thinc.model import deserialize_attr, serialize_attr

from ..byteorder import to_little, to_native

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


class _NotData(Exception):
    """A function or other object, which the code that builds the model supplies."""


def encode_all(layer: Any) -> dict[str, Any]:
    encoded = {}
    for name, value in layer.attrs.items():
        try:
            if serialize_attr.dispatch(type(value)) is serialize_attr.dispatch(object):
                encoded[name] = _encode(value)
            else:  # The layer's author has told Thinc how to save this type.
                encoded[name] = {"custom": _text(serialize_attr(value, value, name, layer))}
        except _NotData:
            continue
    return encoded


def decode_all(encoded: dict[str, Any], layer: Any) -> dict[str, Any]:
    def decode(name: str, value: Any) -> Any:
        if not (isinstance(value, dict) and "custom" in value):
            return _like(layer.attrs.get(name), _decode(value))
        # A copy, since a custom reader may fill in the object that it is given.
        current = copy.deepcopy(layer.attrs.get(name))
        return deserialize_attr(current, base64.b64decode(value["custom"]), name, layer)

    # What is equal already stays, with whatever subclass the model's code gave it.
    built = encode_all(layer)
    return {
        name: decode(name, value)
        for name, value in encoded.items()
        if name not in built or json.dumps(built[name]) != json.dumps(value)
    }


def _like(current: Any, value: Any) -> Any:
    """`value`, as the kind of dict that the model's code expects."""
    if not (isinstance(current, (defaultdict, Counter, OrderedDict)) and isinstance(value, dict)):
        return value
    twin = copy.copy(current)
    twin.clear()
    twin.update(value)
    return twin


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _encode(value: Any) -> Any:
    if isinstance(value, (numpy.ndarray, numpy.generic)) and value.dtype.kind in "fiubcUS":
        array = to_little(numpy.asarray(value))
        kind = "array" if isinstance(value, numpy.ndarray) else "scalar"
        return {kind: [array.dtype.str, list(array.shape), _text(array.tobytes())]}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, bytes):
        return {"bytes": _text(value)}
    if type(value) is list:
        return list(map(_encode, value))
    if isinstance(value, dict):
        return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if type(value) is slice:
        return {"slice": list(map(_encode, (value.start, value.stop, value.step)))}
    if type(value) in _COLLECTIONS.values():
        items = list(map(_encode, value))
        return {type(value).__name__: items if type(value) is tuple else sorted(items, key=repr)}
    raise _NotData


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decode, value))
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind in ("array", "scalar"):
        dtype, shape, data = content
        array = to_native(numpy.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy())
        return array if kind == "array" else array[()]
    if kind == "bytes":
        return base64.b64decode(content)
    builders: dict[str, Any] = {**_COLLECTIONS, "dict": dict, "slice": lambda parts: slice(*parts)}
    return builders[kind](_decode(content))
