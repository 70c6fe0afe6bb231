"""What a hook declares.

A hook can go in while any thread is halfway through any import. So no module in this package
imports upstream as it loads, not even by way of another module of ours. Each part of a hook is
handed the module that it patches, once that module is whole.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..patching.patches import Plan, Wrapper

BYTE_ORDER = "byte order"
ARITHMETIC = "arithmetic"
SPEED = "speed"
THREADS = "threads"


@dataclass(frozen=True, eq=False)
class Part:
    """The patches for one operation, and the evidence that they are right.

    Both kinds of proof are handed the module too, and go through upstream's public names. They may
    import, but may not draw random numbers or warn.
    """

    module: str
    plans: Sequence[Plan] = ()
    operation: str = ""  # For messages.
    # Whether the operation gives the right result. Any exception means no.
    known_answer: Callable[[Any], bool] | None = None
    # Whether this process has what the known answer needs. If not, the part is on.
    can_ask: Callable[[], object] = lambda: True
    # Where we replace upstream's arithmetic: results that it must give with and without us.
    sample: Callable[[Any], Any] | None = None
    # Where we reroute upstream's calls: each one that the sample must send through our arithmetic.
    rerouted: str = ""
    # Around the module's own code. Unlike a plan, this may import.
    while_importing: Callable[[Any], AbstractContextManager[None]] | None = None


class Hook(NamedTuple):
    name: str  # Users give it to THINC_ENDIAN_SAFE_SKIP, so it never changes.
    group: str
    summary: str
    parts: list[Part]
    needed: Callable[[], bool]

    @property
    def decides_answers(self) -> bool:
        return self.group in (BYTE_ORDER, ARITHMETIC)


@dataclass(frozen=True)
class Reader:
    """A wrapper for data that records no order, and that upstream alone takes for x86's."""

    wrapper: Wrapper
    is_big: Callable[..., bool]  # It gets the original's arguments.

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.wrapper(*args, **kwargs)


class StepAside(Exception):
    """A speed hook would hide another library's patch, and so stays out."""
