"""Keeps the layers that a proof builds out of Thinc's count, and away from its lock.

A layer's id seeds its hashes unless it is given a seed. So an id that a proof took would change
what the program trains afterwards.
"""

import itertools
from contextlib import nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any

from ...patching import attempts
from ...patching.functions import Overlay, copy_function, redirect
from ...patching.patches import Original
from ..hook import Part

_FIRST_SPARE = 2**30
_spare_ids = itertools.count(_FIRST_SPARE)
_is_uncounted = ContextVar("is_uncounted", default=False)

uncounted = partial(attempts.with_value, _is_uncounted, True)  # It calls a function.


def _init(original: Original, /, *args: Any, **kwargs: Any) -> None:
    if _is_uncounted.get():
        counter = {"global_id": next(_spare_ids), "global_id_lock": nullcontext()}
        original = copy_function(original, Model=Overlay(original.__globals__["Model"], **counter))
    original(*args, **kwargs)


def _takes_a_spare_id(module: Any) -> bool:
    return module.Model("known", _takes_a_spare_id).id > _FIRST_SPARE


SUMMARY = "the layers that proofs build take no id from the program's"
PARTS = [Part("thinc.model", [redirect("Model.__init__", _init)], "numbering", _takes_a_spare_id)]
