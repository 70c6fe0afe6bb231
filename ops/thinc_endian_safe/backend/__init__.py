"""The Thinc backend. Hooks import this package while Thinc loads, so the class comes on demand."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .ops import EndianSafeOps

__all__ = ["EndianSafeOps"]


def __getattr__(name: str) -> Any:
    global EndianSafeOps
    if name != "EndianSafeOps":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .ops import EndianSafeOps

    return EndianSafeOps
