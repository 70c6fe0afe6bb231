"""Thinc makes a plain NumpyOps for the optimizer and for `to_cpu`, whatever is selected."""

from collections.abc import Callable
from typing import Any

import numpy
from thinc import backends
from thinc.model import Model

from ... import backend, settings
from ...patching.patches import Patch, Redirect, require, wrap


def _our_ops() -> Any:
    """The backend, unless it is not in use or the caller has asked for plain NumPy."""
    current = backends.get_current_ops()
    if isinstance(current, backend.EndianSafeOps):
        return current
    if settings.backend_selected() and type(current) is not backends.NumpyOps:
        return backend.EndianSafeOps()
    return None


def _get_array_ops(original: Callable[..., Any], arr: Any) -> Any:
    return (isinstance(arr, numpy.ndarray) and _our_ops()) or original(arr)


def _to_cpu(original: Callable[..., Any], model: Any) -> None:
    if ops := _our_ops():
        model._to_ops(ops)
    else:
        original(model)


def patches() -> list[Patch]:
    require(Model, "_to_ops")
    return [Redirect(backends.get_array_ops, _get_array_ops), wrap(Model, "to_cpu", _to_cpu)]
