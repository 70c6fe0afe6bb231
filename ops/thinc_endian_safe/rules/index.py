"""Finds where a text holds the token patterns of one Matcher."""

import os
import pickle
import threading
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from ._compiled import PatternLog, find_anchors, pays_to_copy
from .anchors import Anchor, Condition, Steps, anchor_of

_MOST_KEYLESS = 8  # Each is tested at every token, which spaCy does sooner if they are many.
_SLOTS_PER_PATTERN = 16  # At least, in the sieve. A full one would stop nothing.

# Where an anchor was found: its end and start, the pattern's number and its key. spaCy gives
# matches of a fixed length in this order.
Find = tuple[int, int, int, int]
_Entry = tuple[int, int, int, tuple[Condition, ...]]  # Length, number, key, what is left to test.


def index_of(log: PatternLog) -> "PatternIndex":
    index: PatternIndex | None = log.index
    if index is None or index.is_outworn():
        index = log.index = PatternIndex(log.patterns)
    return index


class PatternIndex:
    """It only grows, so that other threads can read it meanwhile. Removed patterns stay in it."""

    def __init__(self, patterns: dict[int, tuple[int, Any]]) -> None:
        self._patterns = patterns
        self._capacity = 1 << max(len(patterns).bit_length(), 6)  # In patterns.
        self._by_shape: dict[tuple[tuple[int, int], ...], dict[Any, list[_Entry]]] = {}
        self._keyless: list[_Entry] = []
        # It marks the low bits of each key's sum. Most tokens stop here, before a key is made.
        self._sieve = bytearray(self._capacity * _SLOTS_PER_PATTERN)
        self._attributes: set[int] = set()
        self._partial: set[int] = set()  # An anchor of one of these is not yet a match.
        self._unanchored: list[int] = []
        self._size = self._next_number = 0
        self._lock, self._process = threading.Lock(), os.getpid()

    def is_outworn(self) -> bool:
        """Whether it is too small, half removed patterns, or locked by a thread before a fork."""
        is_stuck = self._lock.locked() and self._process != os.getpid()
        return is_stuck or not self._size // 2 < len(self._patterns) <= self._capacity

    def patterns(self, numbers: Iterable[int]) -> Iterator[tuple[int, Steps]]:
        for key, steps in filter(None, map(self._patterns.get, numbers)):
            yield key, pickle.loads(steps)

    def search(
        self, log: PatternLog, tokens: Any, predicates: Sequence[Any]
    ) -> tuple[list[Find], set[int]] | None:
        """The anchors in a Doc or Span, and the patterns that only spaCy can settle.

        No other pattern can match. None means that spaCy is quicker alone.
        """
        if self._next_number < log.added and not self._catch_up(log, predicates):
            return None
        patterns, unanchored = self._patterns, len(self._unanchored)
        is_hopeless = unanchored and not pays_to_copy(unanchored, len(patterns), len(tokens))
        if is_hopeless or not self._by_shape:
            return None
        # Read before the attributes, which another thread enters first.
        shapes, keyless = list(self._by_shape.copy().items()), list(self._keyless)
        found = find_anchors(shapes, keyless, self._sieve, list(self._attributes), tokens)
        if self._size != len(patterns):
            found = [each for each in found if each[2] in patterns]
        unsettled = self._partial.intersection(map(itemgetter(2), found))
        return found, unsettled.union(filter(patterns.__contains__, self._unanchored))

    def _catch_up(self, log: PatternLog, predicates: Sequence[Any]) -> bool:
        if self._lock.locked():
            return False
        with self._lock:
            first, added = self._next_number, log.added
            # No iterator may be held over the patterns, which another thread can change.
            for number in range(first, added) if first else list(self._patterns):
                for key, steps in self.patterns([number]):
                    self._size += 1  # First, since an interrupt can leave a pattern half in.
                    self._enter(number, key, anchor_of(steps, predicates))
                self._next_number = number + 1
            self._next_number = max(self._next_number, added)
            log.budget.left_to_spacy = 0
        return True

    def _enter(self, number: int, key: int, anchor: Anchor | None) -> None:
        if anchor is None or not (anchor.key or len(self._keyless) < _MOST_KEYLESS):
            self._unanchored.append(number)
            return
        if not anchor.is_whole_pattern:
            self._partial.add(number)
        self._attributes.update(each.attribute for each in (*anchor.key, *anchor.rest))
        entry = anchor.length, number, key, anchor.rest
        if not anchor.key:
            self._keyless.append(entry)
            return
        table = self._by_shape.setdefault(anchor.shape(), {})
        for values in anchor.lookups():
            table.setdefault(values, []).append(entry)
            self._sieve[sum(values) % len(self._sieve)] = True
