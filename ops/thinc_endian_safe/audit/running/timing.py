"""Times a pipeline on texts that it has not met before. The benchmarks measure in this way too."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any, NamedTuple


class Cost(NamedTuple):
    words: int
    spent: float  # In the clock's unit.


def costs(nlp: Any, texts: list[str], batched: bool, clock: Any = perf_counter) -> Iterator[Cost]:
    """One for each text. The first of a batch bears the cost of all."""
    start = clock()
    for words in map(len, nlp.pipe(texts) if batched else map(nlp, texts)):
        yield Cost(words, clock() - start)
        start = clock()
