"""How far apart two arrays, or two descriptions of a document, are."""

import enum
import hashlib
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy

from ...disk import digests
from ..record.recordfile import Frame
from ..report.keys import Difference

# How far two kinds of arithmetic are expected to lie apart, and so the default tolerance.
ROUNDING = 1e-4
# Networks compute in float32, where rounding grows with the size of the numbers. Above this size
# a number is an amount and not an activation.
_LARGEST_ACTIVATION = 1000
BLOCK, STEPS = "block of layers", "parser steps"
STEP_SCORES = "step scores "


class Level(enum.IntEnum):
    IDENTICAL = 0
    WITHIN_TOLERANCE = 1
    DIFFERENT = 2


class Gap(NamedTuple):
    level: Level = Level.IDENTICAL
    size: float | None = None  # The largest absolute difference, where floats can be subtracted.
    detail: str = ""
    row: int | None = None

    @property
    def severity(self) -> tuple[Level, bool, float]:
        return self.level, self.size is None and bool(self.level), self.size or 0


def digest(*arrays: Any) -> str:
    summary = "".join(f"{a.dtype.name}{a.shape}{digests.of_array(a)}" for a in arrays)
    return hashlib.sha256(summary.encode()).hexdigest()[:32]


def compare_arrays(recorded: Any, found: Any, tolerance: float) -> Gap:
    """Floats may differ by `tolerance`, and activations by that times the largest recorded."""
    if recorded is None or found is None:
        return Gap(Level.DIFFERENT, detail="missing here" if found is None else "not in the record")
    if isinstance(recorded, str):
        detail = "differs, and the record has only its digest"
        return Gap() if recorded == digest(found) else Gap(Level.DIFFERENT, detail=detail)
    if (recorded.shape, recorded.dtype) != (found.shape, found.dtype):
        was, now = (f"{array.dtype.name} {array.shape}" for array in (recorded, found))
        return Gap(Level.DIFFERENT, detail=f"was {was}, is {now}")
    if recorded.tobytes() == found.tobytes():
        return Gap()
    are_activations = recorded.ndim > 1 and recorded.itemsize <= 4
    recorded, found = numpy.atleast_1d(recorded, found)

    def count(wrong: Any, what: str) -> Gap:
        detail = f"{wrong.sum():,} of {wrong.size:,} {what}"
        return Gap(Level.DIFFERENT, None, detail, int(numpy.argwhere(wrong)[0, 0]))

    if recorded.dtype.kind != "f":
        return count(recorded != found, "integers differ")
    if (new_nan := numpy.isnan(found) & ~numpy.isnan(recorded)).any():
        return count(new_nan, "values are a new NaN")
    finite = numpy.isfinite(recorded) & numpy.isfinite(found)
    if (special := ~finite & (recorded != found) & ~numpy.isnan(found)).any():
        return count(special, "values became or stopped being infinite or NaN")
    recorded, found = (numpy.where(finite, array, 0).astype("d") for array in (recorded, found))
    distance = abs(recorded - found)
    size, row = (
        float(distance.max()),
        int(numpy.unravel_index(distance.argmax(), distance.shape)[0]),
    )
    scale = min(abs(recorded).max(), _LARGEST_ACTIVATION) if are_activations else 1
    allowed = tolerance * max(1, scale)
    level = Level.WITHIN_TOLERANCE if tolerance and size <= allowed else Level.DIFFERENT
    return Gap(level, size, f"differs by up to {size:.3g}", row)


def same_labels(recorded: Frame, found: Frame) -> bool:
    return recorded["tokens"] == found["tokens"] and recorded["labels"] == found["labels"]


def same_numbers(recorded: Frame, found: Frame) -> bool:
    return not any(compare_numbers(recorded, found, 0))


def compare_labels(recorded: Frame, found: Frame) -> Iterator[Difference]:
    """The report's line for each label that differs."""
    retokenised = recorded["tokens"].get("text", []) != found["tokens"]["text"]
    # Once the tokens are out of step, comparing their annotations would only add noise.
    for name in ["text"] if retokenised else recorded["tokens"]:
        pairs = zip_longest(recorded["tokens"].get(name, []), found["tokens"].get(name, []))
        for index, (was, now) in enumerate(pairs):
            if was != now:
                yield _entry(recorded, name, index, _change(was, now))
    for name in recorded["labels"] | found["labels"]:
        was, now = recorded["labels"].get(name), found["labels"].get(name)
        if was != now:
            yield _entry(recorded, name, None, _change(was, now))


def compare_numbers(
    recorded: Frame, found: Frame, tolerance: float
) -> Iterator[tuple[Gap, Difference]]:
    """Each array that differs at all, with its line for the report."""
    for name in recorded["numbers"] | found["numbers"]:
        was, now = recorded["numbers"].get(name), found["numbers"].get(name)
        gap = compare_arrays(was, now, tolerance)
        if gap.level:
            is_scalar = gap.row is not None and was.ndim == 0
            detail = f"was {was[()]}, is {now[()]}" if is_scalar else gap.detail
            token = gap.row if name in ("tensor", "token vectors") else None
            yield gap, _entry(recorded, name, token, detail)


def _change(was: str | None, now: str | None) -> str:
    return f"was {was!r}, is {now!r}"


def _entry(recorded: Frame, field: str, token: int | None, detail: str) -> Difference:
    words = recorded["tokens"].get("text", [])
    word = words[token] if token is not None and token < len(words) else None
    return {"field": field, "token": token, "word": word, "detail": detail}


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
        return Gap(level, detail="differs, in a document outside the sample"), dtypes
    gaps = [
        (compare_arrays(was, now, tolerance), (now if was is None else was).dtype.name)
        for was, now in zip_longest(recorded["outputs"], found["outputs"])
    ]
    return max(gaps, key=lambda pair: pair[0].severity, default=(Gap(), dtypes))
