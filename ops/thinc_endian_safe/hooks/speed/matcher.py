"""Keeps an index beside each Matcher, so that a call costs what its matches cost."""

import itertools
from collections.abc import Callable
from functools import partial, wraps
from types import WrapperDescriptorType
from typing import Any

from ... import _kernels
from ...patching.patches import Gate, Patch, SetAttribute, wrap
from ...rules import index, matching, validation
from .. import specimens
from ..hook import SPEED, Hook, Part, StepAside

_OPTIONS = frozenset({"as_spans", "allow_missing", "with_alignments"})


class _Patches:
    """They are compiled, and pass the gate only to begin a matcher's log and to search in it."""

    def __init__(self, module: Any, gate: Gate) -> None:
        kind = module.Matcher
        # We do not always call what we replace.
        if type(kind.__call__) is not WrapperDescriptorType:
            raise StepAside("another library has patched Matcher.__call__")
        watch = _kernels.MatcherWatch()
        start_log = partial(gate(_start_log), lambda *_: None, watch)
        search = partial(gate(_search), kind.__call__)
        self._patches: list[Patch] = [
            _replace(module, "_preprocess_pattern", watch.compiling, matching.Compiled),
            _replace(kind, "add", watch.adding, start_log),
            _replace(kind, "remove", watch.removing),
            _replace(kind, "__call__", watch.calling, search),
            watch,
        ]

    def apply(self) -> None:
        try:
            for patch in self._patches:
                patch.apply()
        except Exception:
            self.revert()
            raise

    def revert(self) -> None:
        for patch in reversed(self._patches):
            patch.revert()


def _replace(owner: Any, name: str, make: Callable[..., Any], *arguments: Any) -> Patch:
    stock = getattr(owner, name)
    return SetAttribute(owner, name, wraps(stock)(make(stock, *arguments)))


def _start_log(_: object, watch: _kernels.MatcherWatch, matcher: Any) -> None:
    _kernels.PatternLog(watch, index.SEARCHING_COST, index.INDEXING_COST).attach(matcher)


def _search(original: Callable[..., Any], matcher: Any, tokens: Any, /, **options: Any) -> Any:
    if options.keys() - _OPTIONS:
        return original(matcher, tokens, **options)
    return matching.match(original, matcher, tokens, **options)


def _validate(original: Callable[..., Any], pattern: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What this saves pays for the log, so that a matcher that keeps changing is no slower."""
    if not (args or kwargs) and validation.is_plainly_valid(pattern):
        return []
    return original(pattern, *args, **kwargs)


def _accepts_plain_patterns() -> Any:
    from spacy.matcher import Matcher

    (doc,) = specimens.docs("a")
    lists = [{test: ["", "a b"]} for test in validation.LISTS]
    pattern: list[Any] = [dict.fromkeys(validation.TEXTS, each) for each in ("É 1", {}, *lists)]
    pattern += [dict.fromkeys(validation.FLAGS, value) for value in (True, False)]
    pattern += [{}, *({"OP": operator} for operator in validation.OPERATORS)]
    matcher = Matcher(doc.vocab, validate=True)
    matcher.add(1, [pattern])
    return [len(matcher)]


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
        Part("spacy.matcher.matcher", [_Patches], "matching", sample=_matches),
        Part(
            "spacy.matcher.matcher",
            [wrap("validate_token_pattern", _validate)],
            "the checking of token patterns",
            sample=_accepts_plain_patterns,
        ),
    ],
)
