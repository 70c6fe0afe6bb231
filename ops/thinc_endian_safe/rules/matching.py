"""Answers a call of a Matcher from its index, or has spaCy try only the patterns that can match.

Operators, predicates, extensions, filters, alignments, spans and callbacks are all left to spaCy.
A pattern that cannot match changes neither the others' matches nor their order.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import is_, itemgetter
from typing import Any

from .index import PatternIndex


class Compiled(list[Any]):
    """A pattern that spaCy has compiled before."""


def match(
    stock: Callable[..., Any],
    matcher: Any,
    index: PatternIndex,
    tokens: Any,
    *,
    allow_missing: Any = False,
    **options: Any,
) -> Any:
    """`stock` is spaCy's own `Matcher.__call__`."""
    is_usual = type(tokens) in _containers() and (allow_missing or _is_annotated(matcher, tokens))
    searched = index.search(tokens, matcher._extra_predicates) if is_usual else None
    if searched is not None:
        found, unsettled = searched
        filters, callbacks = matcher._filter, matcher._callbacks
        if not (unsettled or matcher._extensions or any(options.values())):
            keys = set(map(itemgetter(3), found))
            # A key's filter is its callback only if it has neither.
            if all(map(is_, map(filters.get, keys), map(callbacks.get, keys))):
                return list(dict.fromkeys(map(itemgetter(3, 1, 0), sorted(found))))
        numbers = sorted(unsettled.union([each[2] for each in found]))
        if index.pays_to_copy(len(numbers), len(tokens)):
            return stock(_copy(matcher, index, numbers), tokens, allow_missing=True, **options)
    if is_usual:
        index.rest(len(tokens))
    return stock(matcher, tokens, allow_missing=allow_missing, **options)


def _copy(matcher: Any, index: PatternIndex, numbers: list[int]) -> Any:
    from spacy.matcher import Matcher

    copy = Matcher(matcher.vocab, validate=False)
    copy._extra_predicates, copy._extensions = matcher._extra_predicates, matcher._extensions
    copy._filter = {None: None}  # A matcher that has been used is given no index.
    # With no pattern at all, spaCy would warn, and would not read the extensions.
    for key, steps in index.patterns(numbers or [index.last()]):
        copy.add(key, [Compiled(steps)], on_match=partial(_call_back, matcher, key))
    copy._filter = matcher._filter
    return copy


def _call_back(matcher: Any, key: int, copy: Any, *arguments: Any) -> None:
    """Users get their own matcher, which an earlier callback may have changed."""
    if (callback := matcher._callbacks.get(key)) is not None:
        callback(matcher, *arguments)


def _is_annotated(matcher: Any, tokens: Any) -> bool:
    """If not, spaCy has an error to raise."""
    return all(map(tokens.doc.has_annotation, _annotations() & matcher._seen_attrs))


@cache
def _annotations() -> frozenset[int]:
    from spacy import attrs

    return frozenset({attrs.TAG, attrs.POS, attrs.MORPH, attrs.LEMMA, attrs.DEP})


@cache
def _containers() -> tuple[type, ...]:
    from spacy.tokens import Doc, Span

    return Doc, Span
