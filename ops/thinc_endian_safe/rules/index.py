"""The token patterns of one Matcher, in the order of their adding, and where a text holds them."""

import pickle
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from operator import itemgetter
from typing import Any

from .. import _kernels
from .anchors import Condition, Steps, anchor_of

_MOST_KEYLESS = 8  # Each is tested at every token, which spaCy does sooner if they are many.
_SLOTS_PER_PATTERN = 16  # At least, in the sieve. A full one would stop nothing.
# Work is counted in the time that spaCy takes to try one pattern at one token. These were measured
# on x86: a search, the entering of a pattern in the tables, and its copying to a new Matcher.
SEARCHING_COST, INDEXING_COST, COPYING_COST = 200, 200, 110

# Where an anchor was found: its end and start, the pattern's number and its key. spaCy gives
# matches of a fixed length in this order.
Find = tuple[int, int, int, int]
_Entry = tuple[int, int, int, tuple[Condition, ...]]  # Length, number, key, what is left to test.


class _Tables:
    """They only grow, so that other threads can read them meanwhile."""

    def __init__(self, patterns: int) -> None:
        self.room = 1 << max(patterns.bit_length(), 6)  # For so many patterns.
        self.by_shape: dict[tuple[tuple[int, int], ...], dict[Any, list[_Entry]]] = {}
        self.keyless: list[_Entry] = []
        # It marks the low bits of each key's sum. Most tokens stop here, before a key is made.
        self.sieve = bytearray(self.room * _SLOTS_PER_PATTERN)
        self.attributes: set[int] = set()
        self.partial: set[int] = set()  # An anchor of one of these is not yet a match.
        self.unanchored: list[int] = []
        self.entered = 0  # Every pattern with a lower number is in.
        self.lock = threading.Lock()

    def enter(self, number: int, key: int, steps: Steps, predicates: Sequence[Any]) -> None:
        anchor = anchor_of(steps, predicates)
        if anchor is None or not (anchor.key or len(self.keyless) < _MOST_KEYLESS):
            self.unanchored.append(number)
            return
        if not anchor.is_whole_pattern:
            self.partial.add(number)
        self.attributes.update(each.attribute for each in (*anchor.key, *anchor.rest))
        entry = anchor.length, number, key, anchor.rest
        if not anchor.key:
            self.keyless.append(entry)
            return
        table = self.by_shape.setdefault(anchor.shape(), {})
        for values in anchor.lookups():
            table.setdefault(values, []).append(entry)
            self.sieve[sum(values) % len(self.sieve)] = True

    def find(self, tokens: Any) -> list[Find]:
        # Read before the attributes, which another thread enters first.
        shapes, keyless = list(self.by_shape.items()), list(self.keyless)
        return _kernels.find_anchors(shapes, keyless, self.sieve, list(self.attributes), tokens)


class PatternIndex:
    def __init__(self) -> None:
        # Pickled, a pattern takes an eighth of the memory and none of the garbage collector's time.
        self._patterns: dict[int, tuple[int, bytes]] = {}
        self._numbers_by_key: dict[int, list[int]] = {}
        self._added = self._removed = 0
        # `_kernels.sparing_small_jobs` sends a call straight to spaCy unless it exceeds both.
        self.least_work, self.work_left_to_spacy = SEARCHING_COST, 0
        self._tables = _Tables(0)
        self._changing, self.version = threading.Lock(), 0  # It is odd during a change.

    def start_change(self) -> bool:
        """False if another change is under way. Nobody waits, so a fork cannot leave one stuck."""
        if not self._changing.acquire(blocking=False):
            return False
        self.version += 1
        return True

    def end_change(self) -> None:
        self.version += 1
        self._changing.release()

    def add(self, key: int, patterns: Sequence[Steps]) -> bool:
        """False if spaCy could not be given one of them again."""
        try:
            pickles = list(map(pickle.dumps, patterns))
        except Exception:  # An extension's value can be of any subclass of int.
            return False
        for pickled in pickles:
            self._patterns[self._added] = key, pickled
            self._numbers_by_key.setdefault(key, []).append(self._added)
            self._added += 1
            self.work_left_to_spacy += INDEXING_COST  # A matcher may be used only once.
        if len(self._patterns) > self._tables.room:
            self._start_over()
        return all(patterns)

    def remove(self, key: int) -> None:
        for number in self._numbers_by_key.pop(key, ()):
            del self._patterns[number]
            if number > self._tables.entered:  # An interrupt can leave that very one half in.
                self.work_left_to_spacy = max(0, self.work_left_to_spacy - INDEXING_COST)
            else:
                self._removed += 1
        if self._removed > len(self._patterns):  # The tables hold more of the dead than the living.
            self._start_over()

    def _start_over(self) -> None:
        self._removed, self._tables = 0, _Tables(len(self._patterns))
        self.work_left_to_spacy = INDEXING_COST * len(self._patterns)

    def patterns(self, numbers: Iterable[int]) -> Iterator[tuple[int, Steps]]:
        for key, steps in filter(None, map(self._patterns.get, numbers)):
            yield key, pickle.loads(steps)

    def last(self) -> list[int]:
        return list(islice(reversed(self._patterns), 1))

    def search(self, tokens: Any, predicates: Sequence[Any]) -> tuple[list[Find], set[int]] | None:
        """The anchors in a Doc or Span, and the patterns that only spaCy can settle.

        No other pattern can match. None means that spaCy is quicker alone.
        """
        tables, patterns = self._tables, self._patterns
        if tables.entered < self._added and not self._catch_up(tables, predicates):
            return None
        unanchored = len(tables.unanchored)
        if not tables.by_shape or (unanchored and not self.pays_to_copy(unanchored, len(tokens))):
            return None
        found = tables.find(tokens)
        if self._removed:
            found = [each for each in found if each[2] in patterns]
        unsettled = tables.partial.intersection(map(itemgetter(2), found))
        return found, unsettled.union(filter(patterns.__contains__, tables.unanchored))

    def pays_to_copy(self, patterns: int, tokens: int) -> bool:
        """Whether a new Matcher of so many patterns is quicker than the whole one."""
        # Searching and making the Matcher cost as much as copying five more patterns would.
        ours = (patterns + 5) * COPYING_COST + patterns * tokens
        return ours < len(self._patterns) * tokens

    def rest(self, tokens: int) -> None:
        """After a search that gained nothing, so that such searches take a small share of time."""
        self.work_left_to_spacy = max(self.work_left_to_spacy, SEARCHING_COST * (100 + tokens))

    def _catch_up(self, tables: _Tables, predicates: Sequence[Any]) -> bool:
        if not tables.lock.acquire(blocking=False):
            return False
        try:
            added = self._added
            new = list(takewhile(tables.entered.__le__, reversed(self._patterns)))
            for number in reversed(new):
                tables.entered = number  # From here on, `remove` takes it to be in.
                for key, steps in self.patterns([number]):
                    tables.enter(number, key, steps, predicates)
                tables.entered = number + 1
            tables.entered = max(tables.entered, added)
            self.work_left_to_spacy = 0
        finally:
            tables.lock.release()
        return True
