"""Tries upstream with and without a patch, unseen by other threads and by later calls."""

from collections.abc import Callable
from contextvars import ContextVar, copy_context
from traceback import walk_tb
from typing import Any

# A hook's name stands for upstream alone, and a part's proof for upstream with that part.
current: ContextVar[frozenset[object]] = ContextVar("thinc_endian_safe", default=frozenset())


def with_value(
    variable: ContextVar[Any], value: Any, call: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    """C restores the caller's context. A signal could stop Python before it had done so."""
    context = copy_context()
    context.run(variable.set, value)
    return context.run(call, *args, **kwargs)


def trying(what: object, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return with_value(current, current.get() | {what}, call, *args, **kwargs)


def fault_of(is_right: Callable[[], object], if_wrong: str = "") -> str:
    """Empty if it is right. Upstream can have changed in any way, so an exception is a fault too.

    A fault counts only if it comes again in the same place. Any other exception is the caller's
    own, such as a request's time limit, and is raised. So is a shortage.
    """
    seen: dict[object, Exception | None] = {}
    while True:
        try:
            fault, place, error = "" if is_right() else if_wrong, None, None
        except Exception as raised:
            if is_shortage(raised):
                raise
            fault, error = described(raised), raised
            place = type(raised), *((at.f_code, line) for at, line in walk_tb(error.__traceback__))
        if fault and place not in seen and len(seen) < 2:
            seen[place] = error
        elif passing := [each for at, each in seen.items() if each and at != place]:
            raise passing[0]
        else:
            return fault


def need_frames(count: int) -> None:
    """A full stack must raise here. Compiled code may ignore the error, or crash on it."""
    if count:
        need_frames(count - 1)


def is_shortage(error: Exception) -> bool:
    """Of stack, of memory or of anything that the system refuses. It says nothing of upstream."""
    is_refusal = isinstance(error, OSError) and error.errno is not None
    return is_refusal or isinstance(error, (RecursionError, MemoryError))


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
