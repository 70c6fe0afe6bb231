"""Keeps the models that a proof builds out of Thinc's count.

A layer's id seeds its hashes unless it is given a seed. So an id that a proof took would change
what the program trains afterwards.
"""

import contextlib
import itertools
import sys
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from ..patching.patches import SetAttribute

_spare_ids = itertools.count(2**30)
_is_proving = ContextVar("is_proving", default=False)
_changing = threading.Lock()
_patches: list[SetAttribute] = []  # The one patch, once for each proof that is under way.


class _Lending:
    """Stands in for the lock around the counter, and lends a proof another counter."""

    def __init__(self, model: Any) -> None:
        self._model, self._lock = model, model.global_id_lock

    def __enter__(self) -> None:
        self._lock.__enter__()
        if _is_proving.get():
            self._count, self._model.global_id = self._model.global_id, next(_spare_ids)

    def __exit__(self, *exception: Any) -> None:
        if _is_proving.get():
            self._model.global_id = self._count
        self._lock.__exit__(*exception)


@contextlib.contextmanager
def left_alone() -> Iterator[None]:
    model = getattr(sys.modules.get("thinc.model"), "Model", None)
    if not hasattr(model, "global_id_lock"):
        yield
        return
    with _changing:
        patch = _patches[0] if _patches else SetAttribute(model, "global_id_lock", _Lending(model))
        if not _patches:
            patch.apply()
        _patches.append(patch)
    token = _is_proving.set(True)
    try:
        yield
    finally:
        _is_proving.reset(token)
        with _changing:
            _patches.pop()
            if not _patches:
                patch.revert()
