"""Times a pipeline, text by text. `bench` and the benchmarks both measure in this way."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

Cost = tuple[int, float]  # A text's words, and what they took in the clock's unit.


def costs(
    nlp: Any, texts: list[str], in_batches: bool, clock: Callable[[], float] = perf_counter
) -> Iterator[Cost]:
    """One for each text. The first of a batch bears the cost of all."""
    start = clock()
    for words in map(len, nlp.pipe(texts) if in_batches else map(nlp, texts)):
        yield words, clock() - start
        start = clock()
