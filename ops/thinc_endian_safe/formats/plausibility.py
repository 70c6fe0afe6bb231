"""Tells the byte order of a model's numbers where no file records it.

Read in the wrong order, a float takes its exponent from its last digits, and a small integer
becomes huge. Weights and counters are seldom so.
"""

from collections.abc import Iterable
from typing import Any

import numpy

from ..byteorder import PREFIX

_SAMPLE = 4096
_MAJORITY = 4  # How many times as many numbers must speak for one order as for the other.
# Masks and bounds can be of any size.
_ROUND_NUMBERS = [*(10.0**power for power in range(-38, 39)), numpy.finfo("f").max, numpy.inf]


def order_of(parts: Iterable[tuple[bytes, str]]) -> str:
    """Little, big, neutral or unknown. Each part is memory and a type, such as f4 or bf2."""
    votes, ordinary, count = dict.fromkeys(PREFIX, 0), dict.fromkeys(PREFIX, 0), 0
    for data, code in parts:
        words = _sample(numpy.frombuffer(data, f"u{code[-1]}"))
        fits = {order: _is_ordinary(words.tobytes(), code, PREFIX[order]) for order in PREFIX}
        count += len(words)
        for order, other in (("little", "big"), ("big", "little")):
            votes[order] += int((fits[order] & ~fits[other]).sum())
            ordinary[order] += int(fits[order].sum())
    best = max(votes, key=votes.__getitem__)
    # Any digits make an ordinary number now and then, so most of them have to.
    if votes[best] > _MAJORITY * min(votes.values()) and ordinary[best] > count / 2:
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
