"""The rule lemmatizer's loop, without asking anew at each word what its tags already decide.

spaCy remembers the words that it has put through its rules, and we read that cache. A new word goes
through spaCy's own code, which then finds it in a set and not by searching a list.
"""

import contextlib
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, takewhile
from operator import ne
from typing import Any

from ..patching.functions import Overlay
from ._compiled import hold_the_same_objects

_MOST_TAGS = 4096
_TABLES = "lemma_index", "lemma_exc", "lemma_rules"

# What to do to a word's text, by its part of speech and morphology. None leaves it to spaCy.
_Ways = dict[tuple[int, int], Callable[[str], str] | None]
# With each lemmatizer's ways goes all that they depend on.
_known: "weakref.WeakKeyDictionary[Any, tuple[Any, _Ways]]" = weakref.WeakKeyDictionary()
# Each lemmatizer's lists of words, by part of speech.
_lists: "weakref.WeakKeyDictionary[Any, dict[str, _WordList]]" = weakref.WeakKeyDictionary()


class _WordList(list[str]):
    """A copy of one of the index's lists. It keeps the strings alive, and so their addresses."""

    def __init__(self, words: list[str]) -> None:
        super().__init__(words)
        is_plain = set(map(type, self)) <= {str}
        self.members = frozenset(self) if is_plain else self.copy()

    def __contains__(self, word: object) -> bool:
        return word in self.members


class _Tables(Overlay):
    """Stands in for the lookups, or for one of their tables."""

    def __contains__(self, key: Any) -> bool:
        return key in self._module

    def __getitem__(self, key: Any) -> Any:
        return self._module[key]

    def __len__(self) -> int:
        return len(self._module)


def _with_quick_index(lemmatizer: Any) -> Callable[[Any], list[str]]:
    """Its method `lemmatize` for one Doc, which sees our copies of the index's lists."""
    lookups, lists, checked = lemmatizer.lookups, _lists.setdefault(lemmatizer, {}), set()

    def words_of(table: Any, name: str, *default: Any) -> Any:
        if type(words := table.get(name, *default)) is not list:
            return words
        # Users edit these lists in place, so a copy is checked anew for each Doc.
        if name not in checked and not hold_the_same_objects(words, lists.get(name)):
            lists[name] = _WordList(words)
        checked.add(name)
        return lists[name]

    def get_table(name: str, *default: Any) -> Any:
        table = lookups.get_table(name, *default)
        return _Tables(table, get=partial(words_of, table)) if name == "lemma_index" else table

    quick = Overlay(lemmatizer, lookups=_Tables(lookups, get_table=get_table))
    return partial(lemmatizer.lemmatize.__func__, quick)


def lemmatize_each(lemmatizer: Any, doc: Any) -> None:
    """For any of spaCy's languages that has rules."""
    forms_of = _with_quick_index(lemmatizer)
    for token in doc:
        if lemmatizer.overwrite or not token.lemma:
            token.lemma_ = forms_of(token)[0]


def lemmatize_by_tags(lemmatizer: Any, doc: Any) -> None:
    """For spaCy's basic rules, with an `is_base_form` that reads only a token's tags."""
    ways, cache, forms_of = _ways_of(lemmatizer), lemmatizer.cache, _with_quick_index(lemmatizer)
    rows = doc.to_array(["ORTH", "POS", "MORPH", "LEMMA"]).tolist()
    for token, (word, part_of_speech, morphology, lemma) in zip(doc, rows):
        if lemma and not lemmatizer.overwrite:
            continue
        if forms := cache.get((word, part_of_speech, morphology)):
            token.lemma_ = forms[0]
            continue
        try:
            way = ways[part_of_speech, morphology]
        except KeyError:
            way = ways[part_of_speech, morphology] = _way_for(lemmatizer, token)
        token.lemma_ = way(token.text) if way else forms_of(token)[0]


def _ways_of(lemmatizer: Any) -> _Ways:
    tables = [lemmatizer.lookups.get_table(name, {}) for name in _TABLES]
    with_rules = [key for table in tables for key, rules in table.items() if rules]
    grounds = lemmatizer.is_base_form.__code__, with_rules
    known = _known.get(lemmatizer)
    if known is None or known[0] != grounds or len(known[1]) > _MOST_TAGS:
        known = _known[lemmatizer] = grounds, {}
    return known[1]


def _way_for(lemmatizer: Any, token: Any) -> Callable[[str], str] | None:
    name = token.pos_.lower()
    if not name:  # spaCy warns.
        return None
    if name in ("eol", "space") or lemmatizer.is_base_form(token):
        return str.lower
    if any(lemmatizer.lookups.get_table(table, {}).get(name) for table in _TABLES):
        return None
    return str if name == "propn" else str.lower


@contextlib.contextmanager
def forgetting_freed_words(caches: Iterable[dict[Any, Any]], strings: Any) -> Iterator[None]:
    """Around a memory zone. Words that the vocabulary keeps stay in the caches too."""
    marks = [(cache, next(_newest_first(cache), None)) for cache in caches]
    try:
        yield
    finally:
        for cache, mark in marks:
            for key in list(takewhile(partial(ne, mark), _newest_first(cache))):
                if key[0] not in strings:  # In each of spaCy's languages it starts with the word.
                    cache.pop(key, None)


def _newest_first(cache: dict[Any, Any]) -> Iterator[Any]:
    """It starts only when read, so within one call no other thread can break it."""
    return chain.from_iterable(map(reversed, [cache]))
