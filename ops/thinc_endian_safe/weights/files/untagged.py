"""Arrays that are stored as the writer's memory, with a type but no byte order."""

import re
from functools import partial
from typing import Any, NamedTuple

import numpy

from ...byteorder import PREFIX
from ...errors import ByteOrderError, UnreadableError
from ...formats import plausibility, small_floats
from .contents import Collector, as_text

_NUMPYS = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)")
_NOT_NUMBERS = re.compile(r"(str|bytes|datetime|timedelta)\d*(\[.*)?")


class Memory(NamedTuple):
    data: bytes
    type: str
    shape: tuple[int, ...]


def type_named(name: Any) -> str | None:
    text = as_text(name)
    return text if text in small_floats.BITS or _NUMPYS.fullmatch(text) else None


def add_all(
    found: Collector, arrays: dict[str, Memory], order: str | None, incidental: bool = True
) -> None:
    """Without an `order`, their numbers tell it. All came from one host, so they vote together."""
    typed = (each for each in arrays.values() if type_named(each.type))
    words = ((each.data, plausibility.code_of(each.type)) for each in typed)
    wide = [(raw, code) for raw, code in words if code[-1] != "1" and not len(raw) % int(code[-1])]
    if wide:
        found.contents.order_is_inferred = not order
        order = order or _weighed(wide)
        found.contents.orders.add(order)
    for name, each in arrays.items():
        if not _NOT_NUMBERS.fullmatch(each.type):
            found.add(name, partial(_array, each, order or "neutral"), incidental)


def _weighed(parts: list[tuple[bytes, str]]) -> str:
    order = plausibility.order_of(parts)
    # Such files are very seldom big-endian, and multiples of 256 look as if they were.
    return "unknown" if order == "big" and not any("f" in code for _, code in parts) else order


def _array(memory: Memory, order: str) -> Any:
    if not type_named(memory.type):
        raise UnreadableError(f"the layout of its type, {memory.type[:40]!r}, is not known")
    dtype = PREFIX.get(order, "<") + small_floats.stored_as(memory.type)
    stored = numpy.frombuffer(memory.data, dtype)
    if order == "unknown" and stored.tobytes() != stored.byteswap().tobytes():
        raise ByteOrderError(
            "the file does not record its byte order, and its numbers make as much sense in one "
            "as in the other. Load it where it was written, and save it as safetensors."
        )
    return small_floats.widened(stored, memory.type).reshape(memory.shape)
