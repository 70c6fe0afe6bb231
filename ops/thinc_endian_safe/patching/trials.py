"""Which hooks the running code must do without, or is trying out. Other threads do not see it."""

import contextlib
from collections.abc import Iterator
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
