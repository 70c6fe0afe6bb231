"""Finds what a text must hold before a token pattern can have any effect on it."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

# A pattern as spaCy compiles it. Each step is a quantifier, the literal attributes, the literal
# extensions, the numbers of the predicates, and the place of its token in the pattern.
Steps = Sequence[tuple[int, list[tuple[int, int]], list[Any], list[int], int]]

_EXACTLY_ONE = 3
_MOST_KEYS = 100  # For one pattern, whose lists of words multiply.
_MOST_KEY_PARTS = 3  # Each further one makes more shapes, and every shape is a pass over the text.


class Condition(NamedTuple):
    offset: int
    attribute: int
    values: Any  # A collection of numbers, or a regular expression.
    is_wanted: bool = True


class Anchor(NamedTuple):
    """A run of tokens that must be present. Its `key` is looked up, and the `rest` is tested."""

    key: list[Condition]
    rest: tuple[Condition, ...]
    length: int
    is_whole_pattern: bool

    def shape(self) -> tuple[tuple[int, int], ...]:
        return tuple(each[:2] for each in self.key)

    def lookups(self) -> Iterator[tuple[int, ...]]:
        return itertools.product(*(each.values for each in self.key))


def anchor_of(steps: Steps, predicates: Sequence[Any]) -> Anchor | None:
    words, _, sentence_start = _attributes()
    for run in _runs(steps, predicates):
        conditions = []
        for offset, (_, literals, _, asked, _) in enumerate(run):
            conditions += [Condition(offset, name, (value,)) for name, value in literals]
            for each in map(predicates.__getitem__, asked):
                is_wanted = each.predicate != "NOT_IN"
                conditions.append(Condition(offset, each.attr, each.value, is_wanted))
        # The matcher reads the start of a sentence otherwise than `to_array` does.
        readable = [each for each in conditions if each.attribute != sentence_start]
        is_whole = len(run) == len(steps) and len(readable) == len(conditions)
        is_whole = is_whole and not any(step[2] for step in run)
        key, rest = _split(readable)
        # Without a word it would be found all over the text, and then matched a second time.
        if is_whole or (key and key[0].attribute in words):
            return Anchor(sorted(key, key=lambda each: each[:2]), tuple(rest), len(run), is_whole)
    return None


def _runs(steps: Steps, predicates: Sequence[Any]) -> Iterator[Steps]:
    """The runs of single tokens before the first predicate that might raise, or run users' code."""
    harmless = itertools.takewhile(
        lambda step: all(_is_harmless(predicates[number]) for number in step[3]), steps
    )
    for is_single, run in itertools.groupby(harmless, lambda step: step[0] == _EXACTLY_ONE):
        if is_single:
            yield list(run)


def _is_harmless(predicate: Any) -> bool:
    if predicate.is_extension or not isinstance(predicate.attr, int):
        return False
    if predicate.predicate == "REGEX":
        return predicate.attr in _attributes()[1] and isinstance(predicate.value.pattern, str)
    is_list = predicate.predicate in ("IN", "NOT_IN")
    return is_list and not predicate.regex and predicate.fuzzy is None


def _split(conditions: list[Condition]) -> tuple[list[Condition], list[Condition]]:
    """Words make the best key, and short lists the next best."""
    words = _attributes()[0]
    lists = [c for c in conditions if c.is_wanted and not isinstance(c.values, re.Pattern)]
    key: list[Condition] = []
    count = 1
    for each in sorted(lists, key=lambda each: (each.attribute not in words, len(each.values))):
        if len(key) < _MOST_KEY_PARTS and count * len(each.values) <= _MOST_KEYS:
            key.append(each)
            count *= len(each.values)
    return key, [each for each in conditions if each not in key]


@functools.cache
def _attributes() -> tuple[frozenset[int], frozenset[int], int]:
    """Those of a word, those whose text the vocabulary always has, and the start of a sentence."""
    from spacy import attrs

    spellings = frozenset({attrs.ORTH, attrs.LOWER})
    return spellings | {attrs.NORM, attrs.LEMMA}, spellings, attrs.SENT_START
