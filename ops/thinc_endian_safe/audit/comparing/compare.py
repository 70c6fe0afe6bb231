"""How far apart two arrays, or two descriptions of a document, are."""

import hashlib
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy

from ...disk import digests
from ..model import Frame
from ..model.differences import FieldGap, Gap, Level

# Networks compute in float32, where rounding grows with the size of the numbers. Above this size
# a number is an amount and not an activation.
_LARGEST_ACTIVATION = 1000
_KEPT_CHARACTERS = 2000


def digest(*arrays: Any) -> str:
    summary = "".join(f"{a.dtype.name}{a.shape}{digests.of_array(a)}" for a in arrays)
    return hashlib.sha256(summary.encode()).hexdigest()[:32]


def compare_arrays(recorded: Any, found: Any, tolerance: float) -> Gap:
    """Floats may differ by `tolerance`, and activations by that times the largest recorded."""
    if recorded is None or found is None:
        return Gap(Level.DIFFERENT, "missing" if found is None else "added")
    if isinstance(recorded, str):
        return Gap() if recorded == digest(found) else Gap(Level.DIFFERENT, "digest")
    if (recorded.shape, recorded.dtype) != (found.shape, found.dtype):
        was, now = (f"{array.dtype.name} {array.shape}" for array in (recorded, found))
        return Gap(Level.DIFFERENT, "shape", was, now)
    if recorded.tobytes() == found.tobytes():
        return Gap()
    are_activations = recorded.ndim > 1 and recorded.itemsize <= 4
    recorded, found = numpy.atleast_1d(recorded, found)

    def count(wrong: Any, kind: str) -> Gap:
        first = int(numpy.argwhere(wrong)[0, 0])
        return Gap(Level.DIFFERENT, kind, wrong.size, int(wrong.sum()), row=first)

    if recorded.dtype.kind != "f":
        return count(recorded != found, "integers")
    if (new_nan := numpy.isnan(found) & ~numpy.isnan(recorded)).any():
        return count(new_nan, "new NaN")
    finite = numpy.isfinite(recorded) & numpy.isfinite(found)
    if (special := ~finite & (recorded != found) & ~numpy.isnan(found)).any():
        return count(special, "infinite")
    recorded, found = (numpy.where(finite, array, 0).astype("d") for array in (recorded, found))
    distance = abs(recorded - found)
    size, row = float(distance.max()), numpy.unravel_index(distance.argmax(), distance.shape)[0]
    scale = min(abs(recorded).max(), _LARGEST_ACTIVATION) if are_activations else 1
    allowed = tolerance * max(1, scale)
    level = Level.WITHIN_TOLERANCE if tolerance and size <= allowed else Level.DIFFERENT
    return Gap(level, "size", size=size, row=int(row))


def same_labels(recorded: Frame, found: Frame) -> bool:
    return recorded["tokens"] == found["tokens"] and recorded["labels"] == found["labels"]


def compare_labels(recorded: Frame, found: Frame) -> Iterator[FieldGap]:
    retokenised = recorded["tokens"].get("text", []) != found["tokens"]["text"]
    # Once the tokens are out of step, comparing their annotations would only add noise.
    for name in ["text"] if retokenised else recorded["tokens"]:
        pairs = zip_longest(recorded["tokens"].get(name, []), found["tokens"].get(name, []))
        for index, (was, now) in enumerate(pairs):
            if was != now:
                yield _at_token(recorded, name, _change(was, now), index)
    for name in recorded["labels"] | found["labels"]:
        was, now = recorded["labels"].get(name), found["labels"].get(name)
        if was != now:
            yield FieldGap(name, _change(was, now))


def compare_numbers(recorded: Frame, found: Frame, tolerance: float) -> Iterator[FieldGap]:
    """Each array that differs at all."""
    for name in recorded["numbers"] | found["numbers"]:
        was, now = recorded["numbers"].get(name), found["numbers"].get(name)
        gap = compare_arrays(was, now, tolerance)
        if gap.row is not None and was.ndim == 0:
            yield FieldGap(name, gap._replace(kind="number", was=was[()], now=now[()]))
        elif gap.level:
            is_by_token = name in ("tensor", "token vectors")
            yield _at_token(recorded, name, gap, gap.row if is_by_token else None)


def _change(*labels: str | None) -> Gap:
    was, now = (label and label[:_KEPT_CHARACTERS] for label in labels)
    return Gap(Level.DIFFERENT, "label", was, now)


def _at_token(recorded: Frame, field: str, gap: Gap, token: int | None) -> FieldGap:
    words = recorded["tokens"].get("text", [])
    word = words[token] if token is not None and token < len(words) else None
    return FieldGap(field, gap, token, word)


def compare_calls(
    recorded: Frame, found: Frame, sampled: bool, tolerance: float
) -> tuple[Gap, str]:
    """The worst gap between two calls of a layer, and the dtype of the output that has it."""
    dtypes = ", ".join(recorded["dtypes"])
    if recorded["digest"] == found["digest"]:
        return Gap(), dtypes
    if not sampled:
        # Integers have no rounding to excuse them. Floats are judged by the results.
        may_be_rounding = tolerance and "float" in dtypes
        level = Level.WITHIN_TOLERANCE if may_be_rounding else Level.DIFFERENT
        return Gap(level, "outside the sample"), dtypes
    gaps = [
        (compare_arrays(was, now, tolerance), (now if was is None else was).dtype.name)
        for was, now in zip_longest(recorded["outputs"], found["outputs"])
    ]
    return max(gaps, key=lambda pair: pair[0].severity, default=(Gap(), dtypes))
