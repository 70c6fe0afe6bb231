"""Tells from an n-gram classifier's weights in which byte order its word pairs were hashed.

SparseLinear starts at zero, and gives each key's gradient to two buckets. So the two buckets of a
pair that it was trained on are equal, or correlate where other keys have collided with them. Single
words hash alike on every host. In the wrong order a pair's buckets are two random ones, which says
how likely any finding is by chance.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy

from .. import _kernels

EXTRACTOR, TABLE = "extract_ngrams", "sparse_linear"  # The names of the two layers.
ORDER = "ngram_byte_order"  # An attr of the extractor. A model from x86 has none.

_LEAST_SURPRISE = 16  # Chance gets this far less than once in eight million tests.
_FEW_WORDS, _MANY_WORDS = 100, 300  # All their pairs are tried.
_SMALL_NUMBERS = 500  # Some attributes are flags, lengths or spaCy's symbols, and not hashes.
_MOST_CLASSES = 8
_CROWDED = 0.75  # In a table so full, only the most frequent pairs stand out.


class Decision(NamedTuple):
    order: str  # little, big, neutral or unknown
    evidence: str


class Table:
    """The weights of one class."""

    def __init__(self, W: Any, length: int, v1_indexing: bool) -> None:
        starts = range(min(len(W) // length, _MOST_CLASSES))
        classes = (W[start * (1 if v1_indexing else length) :][:length] for start in starts)
        self._weights = max(classes, key=numpy.count_nonzero).astype("f")
        self._layout = length, v1_indexing
        self._in_use = numpy.sort(self._weights[self._weights != 0])
        self._fill = len(self._in_use) / length
        is_repeat = self._in_use[1:] == self._in_use[:-1]
        self._repeated = (numpy.append(is_repeat, False) | numpy.append(False, is_repeat)).sum()
        self._mean, self._variance = self._weights.mean(dtype="d"), self._weights.var(dtype="d")

    def decide(self, language: str, strings: Iterable[str], stated: str | None) -> Decision:
        """`stated` counts only where the weights cannot decide."""
        if not len(self._in_use):
            return Decision("neutral", "its weights are all zero")
        signs: dict[str, str] = {}
        length, v1_indexing = self._layout
        is_uniform = not v1_indexing or length.bit_count() == 1  # It masks the hash's bits.
        for words in self._likely_words(language, strings) if is_uniform else ():
            text = numpy.stack(numpy.meshgrid(words, words), -1).ravel()
            for order, keys in ("little", text), ("big", text.byteswap()):
                if sign := self._sign_of_training(_kernels.ngrams(2, keys)[::2]):
                    signs[order] = sign
            if signs:
                break
        if len(signs) == 1:
            return Decision(*signs.popitem())
        shown = "training in both orders" if signs else "neither order"
        doubt = f"its table is {self._fill:.0%} full, and shows {shown}"
        if stated in ("little", "big"):
            return Decision(stated, f"the model says so; {doubt}")
        return Decision("unknown", doubt)

    def _likely_words(self, language: str, strings: Iterable[str]) -> Iterator[Any]:
        """Lists of words that have weight, with the quickest to try first."""
        defaults = _defaults_of(language)
        common = self._with_weight({*".,", *defaults.stop_words})
        yield _keys(common[:_FEW_WORDS])
        if len(common) > _FEW_WORDS:
            yield _keys(common[:_MANY_WORDS])
        if self._fill > _CROWDED:
            if len(common) <= _FEW_WORDS:
                yield _keys(self._with_weight(s for s in strings if len(s) < 4)[:_MANY_WORDS])
            return
        words = self._with_weight(strings)[:_MANY_WORDS]
        numbers = numpy.arange(1, _SMALL_NUMBERS, dtype="u8")
        yield _keys([*words, *numbers[self._have_weight(numbers)].tolist()])[:_MANY_WORDS]
        # In a tiny table, the strings that the tokenizer has brought have weight by chance.
        brought = " ".join(defaults.tokenizer_exceptions).lower()
        yield _keys(
            word
            for word in words[:_FEW_WORDS]
            if len(word) == 1 or word.lower() in defaults.stop_words or word.lower() not in brought
        )

    def _with_weight(self, strings: Iterable[str]) -> list[str]:
        """The shortest come first, since they are the most frequent."""
        from spacy.strings import get_string_id

        words = sorted(sorted(filter(None, strings)), key=len)
        keys = numpy.fromiter(map(get_string_id, words), "u8")
        return list(itertools.compress(words, self._have_weight(keys).tolist()))

    def _have_weight(self, keys: Any) -> Any:
        return self._weights[_kernels.sparse_buckets(keys, *self._layout).T].all(0)

    def _sign_of_training(self, keys: Any) -> str:
        buckets = _kernels.sparse_buckets(keys, *self._layout).T
        are_two = buckets[0] != buckets[1]
        first, second = (self._weights.take(each)[are_two] for each in buckets)
        count, in_use = len(first), int(((first != 0) & (second != 0)).sum())
        equal = first[(first == second) & (first != 0)]
        if self._surprise_of(count, in_use, equal) > _LEAST_SURPRISE:
            pairs = f"{in_use:,} of {count:,} word pairs"
            return f"in that order {pairs} have weight, and {len(equal):,} the same in both buckets"
        products = (first.astype("d") - self._mean) * (second.astype("d") - self._mean)
        variance = max((products**2).sum(), count * self._variance**2)
        # Chernoff's bound, for a sum whose mean is zero.
        if products.sum() > math.sqrt(2 * _LEAST_SURPRISE * variance):
            return f"in that order the two weights of {count:,} word pairs correlate"
        return ""

    def _surprise_of(self, pairs: int, in_use: int, equal: Any) -> float:
        """The log of how much likelier all this is if some share of the pairs were trained on.

        Each kind of finding has a ratio whose mean over random pairs of buckets is at most 1.
        """
        weights, all_pairs = self._in_use, math.perm(len(self._weights), 2)
        twins = weights.searchsorted(equal, "right") - weights.searchsorted(equal) - 1
        for_use = all_pairs / max(math.perm(len(weights), 2), 1)
        for_equality = all_pairs / (self._repeated * twins)
        shares = 0.5 ** numpy.arange(1, 17)[:, None]

        def log_odds(ratio: Any) -> Any:
            return numpy.log(1 - shares + shares * ratio).sum(1)

        found = log_odds((for_use + for_equality) / 2) + (pairs - in_use) * log_odds(0)
        found += (in_use - len(equal)) * log_odds(for_use / 2)
        return numpy.logaddexp.reduce(found) - math.log(len(shares))


def _keys(words: Iterable[Any]) -> Any:
    from spacy.strings import get_string_id

    return numpy.fromiter(dict.fromkeys(map(get_string_id, words)), "u8")


def _defaults_of(language: str) -> Any:
    from spacy import Language, util

    try:
        return util.get_lang_class(language).Defaults if language else Language.Defaults
    except ImportError:  # It is the user's own.
        return Language.Defaults
