"""A model pickled on x86 holds a plain NumpyOps, which would give other bits here."""

import pickle
from typing import Any

from ... import backend, settings
from ...patching.patches import Original, copy_plainly, wrap, wrap_setstate
from ..hook import Part


def _setstate(original: Original, ops: Any, state: dict[str, Any]) -> None:
    from thinc.backends import NumpyOps

    original(ops, state)
    if type(ops) is NumpyOps:
        ops.__class__ = backend.EndianSafeOps


def _moves(module: Any) -> bool:
    return type(pickle.loads(pickle.dumps(module.NumpyOps()))) is backend.EndianSafeOps


_PLANS = [
    wrap_setstate("NumpyOps", _setstate),
    # Copying would go through __setstate__ too, but an explicit NumpyOps must stay one.
    wrap("NumpyOps.__copy__", default=copy_plainly),
    wrap("NumpyOps.__deepcopy__", default=copy_plainly),
]

SUMMARY = "unpickled models move onto the backend"
PARTS = [Part("thinc.backends", _PLANS, "unpickling onto the backend", _moves)]
is_needed = settings.backend_selected
