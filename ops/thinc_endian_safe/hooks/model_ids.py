"""Keeps the models that a proof builds out of Thinc's count.

A layer's id seeds its hashes unless it is given a seed. So an id that a proof took would change
what the program trains afterwards.
"""

import contextlib
import itertools
import sys
import threading
from collections.abc import Iterator
from typing import Any

from ..patching.patches import SetAttribute

_spare_ids = itertools.count(2**30)


class _Lending:
    """Stands in for the lock around the counter, and lends one thread another counter."""

    def __init__(self, model: Any) -> None:
        self._model, self._lock = model, model.global_id_lock
        self.thread: int | None = threading.get_ident()

    def __enter__(self) -> None:
        self._lock.__enter__()
        if threading.get_ident() == self.thread:
            self._count, self._model.global_id = self._model.global_id, next(_spare_ids)

    def __exit__(self, *exception: Any) -> None:
        if threading.get_ident() == self.thread:
            self._model.global_id = self._count
        self._lock.__exit__(*exception)


@contextlib.contextmanager
def left_alone() -> Iterator[None]:
    model = getattr(sys.modules.get("thinc.model"), "Model", None)
    if not hasattr(model, "global_id_lock"):
        yield
        return
    patch = SetAttribute(model, "global_id_lock", lending := _Lending(model))
    patch.apply()
    try:
        yield
    finally:
        lending.thread = None
        patch.revert()
