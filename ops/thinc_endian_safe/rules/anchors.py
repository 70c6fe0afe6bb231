"""Finds what a text must hold before a token pattern can have any effect on it."""

import functools
import itertools
from collections.abc import Collection, Iterator, Sequence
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
    values: Collection[int]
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
    words, sentence_start = _attributes()
    for run in _runs(steps, predicates):
        conditions = []
        for offset, (_, literals, _, asked, _) in enumerate(run):
            conditions += [Condition(offset, name, (value,)) for name, value in literals]
            for each in map(predicates.__getitem__, asked):
                conditions.append(Condition(offset, each.attr, each.value, each.predicate == "IN"))
        # The matcher reads the start of a sentence otherwise than `to_array` does.
        readable = [each for each in conditions if each.attribute != sentence_start]
        is_whole = len(run) == len(steps) and len(readable) == len(conditions)
        is_whole = is_whole and not any(step[2] for step in run)
        readable.sort(key=lambda each: (each.attribute not in words, len(each.values)))
        key, rest = _split(readable)
        # Without a word it would be found all over the text, and then matched a second time.
        if key and (is_whole or key[0].attribute in words):
            return Anchor(sorted(key, key=lambda each: each[:2]), tuple(rest), len(run), is_whole)
    return None


def _runs(steps: Steps, predicates: Sequence[Any]) -> Iterator[Steps]:
    """The runs of single tokens before the first predicate that might raise, or run users' code."""
    harmless = itertools.takewhile(
        lambda step: all(_is_list(predicates[i]) for i in step[3]), steps
    )
    for is_single, run in itertools.groupby(harmless, lambda step: step[0] == _EXACTLY_ONE):
        if is_single:
            yield list(run)


def _is_list(predicate: Any) -> bool:
    return (
        predicate.predicate in ("IN", "NOT_IN")
        and isinstance(predicate.attr, int)
        and not (predicate.is_extension or predicate.regex or predicate.fuzzy is not None)
    )


def _split(conditions: list[Condition]) -> tuple[list[Condition], list[Condition]]:
    key: list[Condition] = []
    rest, count = [], 1
    for each in conditions:
        if each.is_wanted and len(key) < _MOST_KEY_PARTS and count * len(each.values) <= _MOST_KEYS:
            key.append(each)
            count *= len(each.values)
        else:
            rest.append(each)
    return key, rest


@functools.cache
def _attributes() -> tuple[frozenset[int], int]:
    from spacy import attrs

    return frozenset({attrs.ORTH, attrs.LOWER, attrs.NORM, attrs.LEMMA}), attrs.SENT_START
