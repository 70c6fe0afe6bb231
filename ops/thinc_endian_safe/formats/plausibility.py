"""Tells the byte order of a model's numbers where no file records it.

Read in the wrong order, a float takes its exponent from its last digits, and a small integer
becomes huge. Weights and counters are seldom so.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy

from ..byteorder import PREFIX
from . import small_floats

_SAMPLE = 4096
_ENOUGH = 64  # Numbers, for one array to be judged alone.
_MAJORITY = 4  # How many times as many numbers must speak for one order as for the other.
# Masks and bounds can be of any size.
_ROUND_NUMBERS = [*(10.0**power for power in range(-38, 39)), numpy.finfo("f").max, numpy.inf]


class _Poll(NamedTuple):
    is_float: bool
    size: int
    ordinary: dict[str, int]
    votes: dict[str, int]  # The numbers that are ordinary in this order alone.


def code_of(type_name: str) -> str:
    """The numbers that a type is made of, such as f4 or bf2. Complex ones are pairs."""
    special = {"bfloat16": "bf2", "complex64": "f4", "complex128": "f8"}
    return special.get(type_name) or small_floats.stored_as(type_name)


def order_of(parts: Iterable[tuple[bytes, str]]) -> str:
    """Little, big, neutral or unknown. Each part is memory and a type, such as f4 or bf2."""
    polls = [_poll(data, code) for data, code in parts]
    # Integers may be packed bits, and an optimizer's moments tiny, so neither can veto weights.
    floats = [poll for poll in polls if poll.is_float]
    clear = [poll for poll in floats if poll.size >= _ENOUGH and _verdict([poll]) in PREFIX]
    decided = (order for order in map(_verdict, (floats, clear)) if order in PREFIX)
    return next(decided, _verdict(polls))


def _poll(data: bytes, code: str) -> _Poll:
    words = _sample(numpy.frombuffer(data, f"u{code[-1]}"))
    fits = {order: _is_ordinary(words.tobytes(), code, PREFIX[order]) for order in PREFIX}
    both = int((fits["little"] & fits["big"]).sum())
    ordinary = {order: int(fits[order].sum()) for order in PREFIX}
    return _Poll("f" in code, len(words), ordinary, {o: ordinary[o] - both for o in PREFIX})


def _verdict(polls: list[_Poll]) -> str:
    votes = {order: sum(poll.votes[order] for poll in polls) for order in PREFIX}
    best, count = max(votes, key=votes.__getitem__), sum(poll.size for poll in polls)
    # Any digits make an ordinary number now and then, so most of them have to.
    is_usual = sum(poll.ordinary[best] for poll in polls) > count / 2
    if votes[best] > _MAJORITY * min(votes.values()) and is_usual:
        return best
    return "unknown" if count else "neutral"


def _sample(words: Any) -> Any:
    """Distinct words that differ between the orders. A constant has one vote, and zero none."""
    for candidates in (words[:: len(words) // _SAMPLE + 1], words):
        if len(telling := candidates[candidates != candidates.byteswap()][:_SAMPLE]):
            break
    return numpy.unique(telling)


def _is_ordinary(data: bytes, code: str, prefix: str) -> Any:
    if code == "bf2":
        values = (numpy.frombuffer(data, prefix + "u2").astype("u4") << 16).view("f4")
    else:
        values = numpy.frombuffer(data, prefix + code)
    with numpy.errstate(invalid="ignore"):
        sizes = abs(values.astype("d"))
    largest = 2.0 ** {"2": 8, "4": 23, "8": 32}[code[-1]]
    smallest = 2.0 ** (-14 if code == "f2" else -40)
    is_round = numpy.isin(sizes, numpy.array(_ROUND_NUMBERS, "d" if code == "f8" else "f"))
    return is_round | (sizes < largest) & ((sizes > smallest) | (sizes == 0))
