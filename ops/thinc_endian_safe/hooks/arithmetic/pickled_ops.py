"""A model pickled on x86 holds a plain NumpyOps, which would give other bits here."""

from typing import Any

from thinc.backends import NumpyOps

from ... import backend
from ...patching.patches import Patch, add_method


def _setstate(ops: Any, state: dict[str, Any]) -> None:
    vars(ops).update(state)
    if type(ops) is NumpyOps:
        ops.__class__ = backend.EndianSafeOps


def _copy(ops: Any, memo: dict[int, Any] | None = None) -> Any:
    return backend.copy_ops(ops, memo)


def patches() -> list[Patch]:
    return [
        add_method(NumpyOps, "__setstate__", _setstate),
        # Copying would go through __setstate__ too, but an explicit NumpyOps must stay one.
        add_method(NumpyOps, "__copy__", _copy),
        add_method(NumpyOps, "__deepcopy__", _copy),
    ]
