"""A model pickled on x86 holds a plain NumpyOps, which would give other bits here."""

import pickle
from collections.abc import Callable
from typing import Any

from ... import backend, settings
from ...backend.copying import copy_plainly
from ...patching.patches import wrap
from ..hook import ARITHMETIC, Hook, Part
from ..pickling import set_state


def _setstate(original: Callable[..., Any], ops: Any, state: dict[str, Any]) -> None:
    from thinc.backends import NumpyOps

    original(ops, state)
    if type(ops) is NumpyOps:
        ops.__class__ = backend.EndianSafeOps


def _moves() -> bool:
    from thinc.backends import NumpyOps

    return type(pickle.loads(pickle.dumps(NumpyOps()))) is backend.EndianSafeOps


_PLANS = [
    wrap("NumpyOps.__setstate__", _setstate, default=set_state),
    # Copying would go through __setstate__ too, but an explicit NumpyOps must stay one.
    wrap("NumpyOps.__copy__", default=copy_plainly),
    wrap("NumpyOps.__deepcopy__", default=copy_plainly),
]

HOOK = Hook(
    "pickled_ops",
    ARITHMETIC,
    "unpickled models move onto the backend",
    [Part("thinc.backends", _PLANS, "unpickling onto the backend", _moves)],
    needed=settings.backend_selected,
)
