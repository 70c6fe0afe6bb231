"""Every hook. Its patches come from `patches()` in the module of the same name."""

from collections.abc import Callable
from typing import NamedTuple

from .. import settings

BYTE_ORDER = "byte order"
ARITHMETIC = "arithmetic"


class Hook(NamedTuple):
    name: str
    group: str
    package: str  # The hook goes in once this has been imported.
    summary: str
    needed: Callable[[], bool] = lambda: True


HOOKS = (
    Hook("weights", BYTE_ORDER, "thinc", "parameters and vectors load in native order"),
    Hook(
        "selection",
        ARITHMETIC,
        "thinc",
        "the backend is Thinc's default for the CPU",
        needed=settings.backend_selected,
    ),
    Hook("cpu_ops", ARITHMETIC, "thinc", "optimizers, to_cpu and with_cpu use the backend"),
    Hook("layer_norm", ARITHMETIC, "thinc", "LayerNorm runs on the backend"),
)
