"""Which hooks the running code must do without, or is trying out. Other threads do not see it."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

# A hook's name stands for upstream alone, and a part's proof for upstream with that part.
current: ContextVar[frozenset[object]] = ContextVar("thinc_endian_safe", default=frozenset())


@contextlib.contextmanager
def trying(what: object) -> Iterator[None]:
    token = current.set(current.get() | {what})
    try:
        yield
    finally:
        current.reset(token)


def fault_of(is_right: Callable[[], bool], if_wrong: str) -> str:
    """Empty if it is right. Upstream can have changed in any way, so an exception is a fault too.

    One that does not come again is the caller's own, such as a request's time limit, and is raised.
    """
    try:
        return "" if is_right() else if_wrong
    except Exception as error:
        try:
            is_right()
        except type(error):
            return described(error)
        except Exception:
            raise error from None
        raise


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
