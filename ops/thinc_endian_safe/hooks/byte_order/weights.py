"""Thinc saves weights and vectors little-endian, and leaves them so when it loads them."""

from collections.abc import Callable
from typing import Any

from ...byteorder import to_native
from ...patching.patches import Patch, wrap
from ..hook import BYTE_ORDER, Hook, Part


def _asarray(original: Callable[..., Any], ops: Any, data: Any, dtype: Any = None) -> Any:
    return to_native(original(ops, data, dtype))


def _store(original: Callable[..., Any], server: Any, model_id: int, name: str, value: Any) -> Any:
    return original(server, model_id, name, to_native(value))


def _patches(backends: Any) -> list[Patch]:
    return [
        wrap(backends.NumpyOps, "asarray", _asarray),
        wrap(backends.ParamServer, "set_param", _store),
        wrap(backends.ParamServer, "set_grad", _store),
    ]


HOOK = Hook(
    "weights",
    BYTE_ORDER,
    "parameters and vectors load in native order",
    [Part("thinc.backends", _patches)],
)
