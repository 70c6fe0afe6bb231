"""What a hook declares.

A hook can go in while any thread is halfway through any import. So no module in this package
imports upstream as it loads, not even by way of another module of ours. Each part of a hook is
handed the module that it patches, once that module is whole.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from types import MappingProxyType
from typing import Any, NamedTuple

from ..patching.guards import Logic
from ..patching.patches import Patch

BYTE_ORDER = "byte order"
ARITHMETIC = "arithmetic"
SPEED = "speed"


class Part(NamedTuple):
    module: str
    patches: Callable[[Any], list[Patch]] = lambda module: []
    # Upstream's logic that the part replaces, or whose output it takes apart.
    relies_on: Logic = MappingProxyType({})
    # For a module that cannot be imported without help. Unlike `patches`, this may import.
    while_importing: Callable[[Any], AbstractContextManager[None]] | None = None


class Hook(NamedTuple):
    name: str  # Users give it to THINC_ENDIAN_SAFE_SKIP, so it never changes.
    group: str
    summary: str
    parts: list[Part]
    needed: Callable[[], bool] = lambda: True


class StepAside(Exception):
    """A speed hook would hide another library's patch, and so stays out."""
