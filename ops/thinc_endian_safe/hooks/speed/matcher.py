"""Keeps an index beside each Matcher, so that a call costs what its matches cost."""

import itertools
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from types import WrapperDescriptorType
from typing import Any

from ... import _kernels
from ...patching.patches import Gate, Patch, SetEntry, wrap
from ...rules import matching
from ...rules.index import PatternIndex
from .. import specimens
from ..hook import SPEED, Hook, Part, StepAside

# Each installation has its own mark. An index with another has missed what happened in between.
_installation: dict[str, object] = {}
_compiled: ContextVar[list[Any] | None] = ContextVar("compiled", default=None)
_OPTIONS = frozenset({"as_spans", "allow_missing", "with_alignments"})


class _Filters(dict[Any, Any]):
    """A Matcher takes no attribute and no weak reference. Its index rides on this dict of its own,
    which spaCy does not pickle."""

    __slots__ = ("index", "mark")
    index: PatternIndex
    mark: object


def _index_of(matcher: Any) -> PatternIndex | None:
    filters = matcher._filter
    is_current = type(filters) is _Filters and filters.mark is _installation.get("mark")
    return filters.index if is_current else None


def _compile(original: Callable[..., Any], pattern: Any, *args: Any, **kwargs: Any) -> Any:
    """What spaCy compiled is what it matches, whatever users do to their lists afterwards."""
    if type(pattern) is matching.Compiled:
        return pattern
    steps = original(pattern, *args, **kwargs)
    if (compiled := _compiled.get()) is not None:
        compiled.append(steps)
    return steps


def _add(original: Callable[..., Any], matcher: Any, /, key: Any, *args: Any, **kwargs: Any) -> Any:
    if type(unused := matcher._filter) is dict and not unused:
        filters = _Filters()
        filters.index, filters.mark = PatternIndex(), _installation.get("mark")
        if matcher._filter is unused:  # Or another thread came first.
            matcher._filter = filters
    if (index := _start_changing(matcher)) is None:
        return original(matcher, key, *args, **kwargs)
    compiled: list[Any] = []
    token, is_recorded = _compiled.set(compiled), False
    try:
        result = original(matcher, key, *args, **kwargs)
        is_recorded = bool(compiled) and index.add(int(matcher._normalize_key(key)), compiled)
        return result
    finally:
        if compiled and not is_recorded:  # After an error, spaCy has kept some of the patterns.
            _give_up(matcher)
        _compiled.reset(token)
        index.end_change()


def _remove(original: Callable[..., Any], matcher: Any, /, key: Any) -> Any:
    if (index := _start_changing(matcher)) is None:
        return original(matcher, key)
    try:
        result = original(matcher, key)
        index.remove(matcher._normalize_key(key))
        return result
    finally:
        index.end_change()


def _start_changing(matcher: Any) -> PatternIndex | None:
    index = _index_of(matcher)
    if index is None or index.start_change():
        return index
    _give_up(matcher)  # Two changes overlap, and we cannot tell in which order spaCy makes them.
    return None


def _give_up(matcher: Any) -> None:
    matcher._filter.mark = object()


def _call(original: Callable[..., Any], matcher: Any, /, *args: Any, **options: Any) -> Any:
    index = _index_of(matcher)
    if index is None or options.keys() - _OPTIONS:
        return original(matcher, *args, **options)
    return matching.match(original, matcher, index, *args, **options)


def _replace_call(module: Any, gate: Gate) -> Patch:
    # We do not always call what we replace.
    if type(stock := module.Matcher.__call__) is not WrapperDescriptorType:
        raise StepAside("another library has patched Matcher.__call__")
    patch: Any = wrap("Matcher.__call__", _call)(module, gate)
    patch.value = wraps(stock)(_kernels.sparing_small_jobs(stock, patch.value))
    return patch


def _matches() -> Any:
    from spacy.matcher import Matcher

    (doc,) = specimens.docs("a b c a a d b " * 30)
    matcher, heard = Matcher(doc.vocab, validate=False), []
    for key, (first, second) in enumerate(itertools.product("abwxyz", "cab"), 1):
        matcher.add(1 + key % 5, [[{"ORTH": first}, {"ORTH": {"IN": [second, "d"]}}]])
    matcher.add(6, [[{"ORTH": {"NOT_IN": ["a"]}, "LENGTH": 1}], [{"ORTH": "a"}, {}, {}]])
    matcher.add(6, [[{"ORTH": {"REGEX": "[cd]"}}], [{"ORTH": "d"}, {"ORTH": {"REGEX": "b"}}]])
    matcher.add(10, [[{"ORTH": "w"}]] * 30)  # With fewer, spaCy would be left to itself.
    answers = [matcher(doc), matcher(doc[1:20])]
    matcher.remove(2)
    for op in "?*+!":
        matcher.add(7, [[{"ORTH": "c"}, {"ORTH": "a", "OP": op}, {"ORTH": "d"}]])
        answers.append(matcher(doc[:90]))
    matcher.add(8, [[{"ORTH": "a", "OP": "+"}]], greedy="LONGEST")
    matcher.add(9, [[{"NORM": {"REGEX": "d"}}]], on_match=lambda *told: heard.append(told[2]))
    answers += [matcher(doc[:90]), heard]
    return [repr(each) for each in answers]


HOOK = Hook(
    "matcher",
    SPEED,
    "a Matcher tries only the patterns that a text can match",
    [
        Part(
            "spacy.matcher.matcher",
            [
                lambda module, gate: SetEntry(_installation, "mark", object()),
                wrap("_preprocess_pattern", _compile),
                wrap("Matcher.add", _add),
                wrap("Matcher.remove", _remove),
                _replace_call,
            ],
            "matching",
            sample=_matches,
        )
    ],
)
