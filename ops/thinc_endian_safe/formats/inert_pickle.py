"""Reads a pickle into a description of what it would build. Nothing is imported or called.

`pickle.Unpickler` will not do, even with `find_class` closed: a few bytes make it allocate
gigabytes, or hash a tuple that is nested until the stack overflows.
"""

import io
import pickletools
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from ..errors import UnreadableError

MAX_BYTES, MAX_STEPS = 2**23, 750_000  # A tensor takes about 150 bytes and 40 steps.


class Name(NamedTuple):
    """A class or function that the pickle asks for."""

    module: str
    name: str

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


@dataclass(eq=False, repr=False)
class Built:
    """An object. Its items are in one flat list, where a dict's keys and values take turns."""

    maker: Any
    arguments: Any = ()
    items: list[Any] = field(default_factory=list)
    has_keys: bool = False
    state: Any = None
    # Whether it is only an instance with attributes. Otherwise it is the result of a call.
    is_instance: bool = False


@dataclass(eq=False, repr=False)
class Outside:
    """A persistent ID: an object that is kept outside the pickle."""

    identity: Any


class Parsed(NamedTuple):
    value: Any
    outside: list[Outside]
    calls: list[Built]


DICT, LIST, SET = (Name("builtins", name) for name in ("dict", "list", "set"))
_LITERALS = {
    *("BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINSTRING", "SHORT_BINSTRING"),
    *("BINUNICODE", "SHORT_BINUNICODE", "BINBYTES", "SHORT_BINBYTES", "BYTEARRAY8"),
    *("INT", "LONG", "LONG4", "BINUNICODE8", "BINBYTES8"),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_DICT": DICT, "EMPTY_LIST": LIST, "EMPTY_SET": SET}
# How many values each takes from the stack. None is all since the last mark.
_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "TUPLE": None, "FROZENSET": None}
_ADDITIONS = {"APPEND": 1, "SETITEM": 2, "APPENDS": None, "SETITEMS": None, "ADDITEMS": None}


def parse(data: bytes) -> Parsed:
    """Raises ValueError."""
    if len(data) > MAX_BYTES:
        raise _too_large()
    return parse_next(io.BytesIO(data))


def parse_next(file: io.BytesIO) -> Parsed:
    """For pickles that follow one another. `file` holds the first MAX_BYTES of them."""
    machine = _Machine()
    try:
        for opcode, argument, _ in islice(pickletools.genops(file), MAX_STEPS):
            if opcode.name == "STOP":
                return Parsed(machine.stack.pop(), machine.outside, machine.calls)
            machine.step(opcode.name, argument)
    except UnreadableError:
        raise
    except (ValueError, LookupError, AttributeError, OverflowError, DeprecationWarning) as error:
        if file.tell() >= MAX_BYTES:
            raise _too_large() from None
        raise ValueError(f"its pickle is corrupt: {type(error).__name__}: {error}") from None
    raise UnreadableError(f"its pickle has more than the limit of {MAX_STEPS:,} instructions")


def _too_large() -> UnreadableError:
    return UnreadableError(f"its pickle is larger than the limit of {MAX_BYTES:,} bytes")


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.outside: list[Outside] = []
        self.calls: list[Built] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def step(self, opcode: str, argument: Any) -> None:
        stack = self.stack
        if opcode in _LITERALS:
            stack.append(argument)
        elif opcode in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = stack[-1]
        elif opcode in ("BINGET", "LONG_BINGET"):
            stack.append(self._memo[argument])
        elif opcode == "MARK":
            self._marks.append(len(stack))
        elif opcode in _TUPLES:
            stack.append(tuple(self._take(_TUPLES[opcode])))
        elif opcode in _ADDITIONS:
            items = self._take(_ADDITIONS[opcode])
            stack[-1].items.extend(items)
            stack[-1].has_keys = opcode.startswith("SETITEM")
        elif opcode in _CONSTANTS:
            stack.append(_CONSTANTS[opcode])
        elif opcode in _EMPTY:
            stack.append(Built(_EMPTY[opcode]))
        elif opcode in ("GLOBAL", "STACK_GLOBAL"):
            parts = self._take(2) if argument is None else argument.partition(" ")[::2]
            if any(type(part) is not str for part in parts):
                raise ValueError("a name is not text")
            stack.append(Name(*parts))
        elif opcode == "REDUCE":
            self.calls.append(Built(*self._take(2)))
            stack.append(self.calls[-1])
        elif opcode in ("NEWOBJ", "NEWOBJ_EX"):
            maker, *arguments = self._take(2 + (opcode == "NEWOBJ_EX"))
            stack.append(Built(maker, arguments[0], list(arguments[1:]), is_instance=True))
        elif opcode == "BINPERSID":
            self.outside.append(Outside(stack.pop()))
            stack.append(self.outside[-1])
        elif opcode == "BUILD":
            stack[-2].state = stack[-1]
            stack.pop()
        elif opcode in ("POP", "POP_MARK"):
            self._take(1 if opcode == "POP" else None)
        elif opcode not in ("PROTO", "FRAME"):
            raise UnreadableError(f"its pickle uses the instruction {opcode}, which is not read")

    def _take(self, count: int | None) -> list[Any]:
        start = self._marks.pop() if count is None else len(self.stack) - count
        if not 0 <= start <= len(self.stack):
            raise ValueError("it takes more values than it has made")
        taken = self.stack[start:]
        del self.stack[start:]
        return taken
