"""Thinc saves weights and vectors little-endian, and leaves them so when it loads them."""

from typing import Any

from ...byteorder import to_native
from ...patching.patches import Original, wrap
from ..hook import Part
from ..specimens import are_native, numbers


def _asarray(original: Original, /, *args: Any, **kwargs: Any) -> Any:
    return to_native(original(*args, **kwargs))


def _store(original: Original, model: Any, name: str, value: Any) -> Any:
    return original(model, name, to_native(value))


def _converts(module: Any) -> bool:
    return are_native(module.NumpyOps().asarray(numbers()))


def _stores(module: Any) -> bool:
    model = module.Model("known", _stores, params={"W": None})
    model.set_param("W", numbers())
    model.set_grad("W", numbers())
    return are_native(model.get_param("W")) and are_native(model.get_grad("W"))


_STORING = [wrap("Model.set_param", _store), wrap("Model.set_grad", _store)]

SUMMARY = "parameters and vectors load in native order"
PARTS = [
    Part("thinc.backends", [wrap("NumpyOps.asarray", _asarray)], "taking in arrays", _converts),
    Part("thinc.model", _STORING, "setting weights", _stores),
]
