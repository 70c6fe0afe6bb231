"""A model pickled on x86 holds a plain NumpyOps, which would give other bits here."""

from collections.abc import Callable
from typing import Any

from ... import backend, settings
from ...backend.copying import copy_plainly
from ...patching.patches import Patch, wrap
from ..hook import ARITHMETIC, Hook, Part
from ..pickling import set_state


def _copy(original: Callable[..., Any], *args: Any) -> Any:
    return original(*args)


def _patches(backends: Any) -> list[Patch]:
    stock = backends.NumpyOps

    def setstate(original: Callable[..., Any], ops: Any, state: dict[str, Any]) -> None:
        original(ops, state)
        if type(ops) is stock:
            ops.__class__ = backend.EndianSafeOps

    return [
        wrap(stock, "__setstate__", setstate, default=set_state),
        # Copying would go through __setstate__ too, but an explicit NumpyOps must stay one.
        wrap(stock, "__copy__", _copy, default=copy_plainly),
        wrap(stock, "__deepcopy__", _copy, default=copy_plainly),
    ]


HOOK = Hook(
    "pickled_ops",
    ARITHMETIC,
    "unpickled models move onto the backend",
    [Part("thinc.backends", _patches)],
    needed=settings.backend_selected,
)
