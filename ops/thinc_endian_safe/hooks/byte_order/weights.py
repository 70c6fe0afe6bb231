"""Thinc saves weights and vectors little-endian, and leaves them so when it loads them."""

from collections.abc import Callable
from typing import Any

from thinc.backends import NumpyOps, ParamServer

from ...byteorder import to_native
from ...patching.patches import Patch, wrap


def _asarray(original: Callable[..., Any], ops: Any, data: Any, dtype: Any = None) -> Any:
    return to_native(original(ops, data, dtype))


def _store(original: Callable[..., Any], server: Any, model_id: int, name: str, value: Any) -> Any:
    return original(server, model_id, name, to_native(value))


def patches() -> list[Patch]:
    return [
        wrap(NumpyOps, "asarray", _asarray),
        wrap(ParamServer, "set_param", _store),
        wrap(ParamServer, "set_grad", _store),
    ]
