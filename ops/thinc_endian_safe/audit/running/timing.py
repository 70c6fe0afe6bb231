"""Times a pipeline on texts that it has not met before. The benchmarks measure in this way too."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

LEAST_MEASURED = 100  # Fewer would have no 99th percentile.
_Text = TypeVar("_Text")


class Cost(NamedTuple):
    words: int
    spent: float  # In the clock's unit.


def split(texts: Sequence[_Text], may_repeat: bool) -> tuple[list[_Text], list[_Text]]:
    """A quarter warms the process, and the rest are to be measured."""
    warming = math.ceil(len(texts) / 4)
    unseen = texts[warming:] or texts
    count = max(len(unseen), LEAST_MEASURED if may_repeat else 0)
    return list(texts[:warming]), list(islice(cycle(unseen), count))


def costs(
    nlp: Any, texts: Sequence[str], in_batches: bool, clock: Callable[[], float] = perf_counter
) -> Iterator[Cost]:
    """One for each text. The first of a batch bears the cost of all."""
    start = clock()
    for words in map(len, nlp.pipe(texts) if in_batches else map(nlp, texts)):
        yield Cost(words, clock() - start)
        start = clock()
