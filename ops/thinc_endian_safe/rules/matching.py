"""Answers a call of a Matcher from its index, or has spaCy try only the patterns that can match.

Operators, predicates, extensions, filters, alignments, spans and callbacks are all left to spaCy.
A pattern that cannot match changes neither the others' matches nor their order.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import is_, itemgetter
from types import SimpleNamespace
from typing import Any

from ._compiled import pays_to_copy
from .index import PatternIndex, index_of


class Compiled(list[Any]):
    """A pattern that spaCy has compiled before."""


def match(stock: Callable[..., Any], matcher: Any, tokens: Any, **options: Any) -> Any:
    """`stock` is spaCy's own `Matcher.__call__`."""
    log, allow_missing = matcher._filter, options.pop("allow_missing", False)
    version = log.version
    if version % 2 == 0 and _is_sound(tokens) and (allow_missing or _is_annotated(matcher, tokens)):
        answer = _prepare(stock, matcher, index_of(log), tokens, options)
        if answer is None:
            log.budget.rest(len(tokens))
        elif log.version == version:  # Or another thread has changed the matcher meanwhile.
            return answer()
    return stock(matcher, tokens, allow_missing=allow_missing, **options)


def _prepare(
    stock: Callable[..., Any], matcher: Any, index: PatternIndex, tokens: Any, options: Any
) -> Callable[[], Any] | None:
    """A quicker way to the answer, if there is one. No callback has run yet."""
    if (searched := index.search(matcher._filter, tokens, matcher._extra_predicates)) is None:
        return None
    found, unsettled = searched
    if not (unsettled or matcher._extensions or any(options.values())):
        keys = set(map(itemgetter(3), found))
        # A key's filter is its callback only if it has neither.
        if all(map(is_, map(matcher._filter.get, keys), map(matcher._callbacks.get, keys))):
            return partial(list, dict.fromkeys(map(itemgetter(3, 1, 0), sorted(found))))
    numbers = sorted(unsettled.union(map(itemgetter(2), found)))
    if not pays_to_copy(len(numbers), len(matcher._filter.patterns), len(tokens)):
        return None
    return partial(stock, _copy(matcher, index, numbers), tokens, allow_missing=True, **options)


def _copy(matcher: Any, index: PatternIndex, numbers: list[int]) -> Any:
    copy = type(matcher)(matcher.vocab, validate=False)
    copy._extra_predicates, copy._extensions = matcher._extra_predicates, matcher._extensions
    copy._filter = {None: None}  # A matcher that has been used is given no index.
    # With no pattern at all, spaCy would warn, and would not read the extensions.
    for key, steps in index.patterns(numbers or matcher._filter.last()):
        copy.add(key, [Compiled(steps)])
    copy._filter = matcher._filter
    copy._callbacks = SimpleNamespace(get=partial(_callback_of, matcher))
    return copy


def _callback_of(matcher: Any, key: int, default: Any = None) -> Any:
    """Users get their own matcher, which an earlier callback may have changed."""
    callback = matcher._callbacks.get(key)
    return default if callback is None else lambda copy, *arguments: callback(matcher, *arguments)


def _is_sound(tokens: Any) -> bool:
    """A Span can outlive its last tokens, and spaCy then has an error to raise."""
    return tokens.doc is tokens or tokens.end <= len(tokens.doc)


def _is_annotated(matcher: Any, tokens: Any) -> bool:
    """If not, spaCy has an error to raise."""
    return all(map(tokens.doc.has_annotation, _annotations() & matcher._seen_attrs))


@cache
def _annotations() -> frozenset[int]:
    from spacy import attrs

    return frozenset({attrs.TAG, attrs.POS, attrs.MORPH, attrs.LEMMA, attrs.DEP})
