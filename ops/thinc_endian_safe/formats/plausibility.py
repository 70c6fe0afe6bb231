"""Tells the byte order of a model's numbers where no file records it.

Read in the wrong order, a float takes its exponent from its last digits, and a small integer
becomes huge. Weights and counters are seldom so.
"""

from collections.abc import Iterable
from typing import Any

import numpy

from ..byteorder import PREFIX

_SAMPLE, _ENOUGH = 4096, 1000
_MAJORITY = 4  # How many times as many numbers must speak for one order as for the other.


def order_of(parts: Iterable[tuple[bytes, str]]) -> str:
    """Little, big, neutral or unknown. Each part is memory and a type, such as f4 or bf2."""
    votes, matters = dict.fromkeys(PREFIX, 0), False
    for data, code in parts:
        words = numpy.frombuffer(data, f"u{code[-1]}")
        words = words[words != words.byteswap()]  # Zeros, for one, say nothing.
        matters |= len(words) > 0
        sample = words[:: len(words) // _SAMPLE + 1].tobytes()
        little, big = (_is_ordinary(sample, code, PREFIX[order]) for order in ("little", "big"))
        votes["little"] += int((little & ~big).sum())
        votes["big"] += int((big & ~little).sum())
        if max(votes.values()) > _ENOUGH + _MAJORITY * min(votes.values()):
            break
    if max(votes.values()) > _MAJORITY * min(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "unknown" if matters else "neutral"


def _is_ordinary(data: bytes, code: str, prefix: str) -> Any:
    if code == "bf2":
        values = (numpy.frombuffer(data, prefix + "u2").astype("u4") << 16).view("f4")
    else:
        values = numpy.frombuffer(data, prefix + code)
    with numpy.errstate(invalid="ignore"):
        sizes = abs(values.astype("d"))
    largest = 2.0 ** {"2": 8, "4": 23, "8": 32}[code[-1]]
    return (sizes < largest) & ((sizes > 2.0**-40) | (sizes == 0))
