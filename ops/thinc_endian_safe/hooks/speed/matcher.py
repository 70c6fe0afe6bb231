"""Keeps an index beside each Matcher, so that a call costs what its matches cost."""

import itertools
import sys
from collections.abc import Callable
from functools import partial, wraps
from types import WrapperDescriptorType
from typing import Any

from ...patching.patches import Gate, Original, Patch, SetAttribute
from ...rules import _compiled, matching
from .. import specimens
from ..hook import Part, StepAside

_OPTIONS = frozenset({"as_spans", "allow_missing", "with_alignments"})


def _patches(module: Any, gate: Gate) -> list[Patch]:
    """They are compiled, and leave a matcher to spaCy unless the gate has let it have a log."""
    kind = module.Matcher
    # We do not always call the first, and must know what the others do.
    if type(kind.__call__) is not WrapperDescriptorType:
        raise StepAside("another library has patched Matcher.__call__")
    if not (type(kind.add) is type(kind.remove) is type(kind.has_key)):
        raise StepAside("another library has patched Matcher.add or Matcher.remove")
    containers = sys.modules["spacy.tokens.doc"].Doc, sys.modules["spacy.tokens.span"].Span
    watch = _compiled.MatcherWatch(module, containers)
    may_log = partial(gate(lambda _: True), lambda: False)
    search = partial(gate(_search), kind.__call__)
    return [
        _replace(module, "_preprocess_pattern", watch.compiling, matching.Compiled),
        _replace(kind, "add", watch.adding, may_log),
        _replace(kind, "remove", watch.removing),
        _replace(kind, "__call__", watch.calling, search),
        watch,
    ]


def _replace(owner: Any, name: str, make: Callable[..., Any], *arguments: Any) -> Patch:
    stock = getattr(owner, name)
    return SetAttribute(owner, name, wraps(stock)(make(stock, *arguments)))


def _search(original: Original, matcher: Any, tokens: Any, /, **options: Any) -> Any:
    if options.keys() - _OPTIONS:
        return original(matcher, tokens, **options)
    return matching.match(original, matcher, tokens, **options)


def _matches(module: Any) -> Any:
    (doc,) = specimens.docs("a b c a a d b " * 30)
    matcher, heard = module.Matcher(doc.vocab, validate=False), []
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
    matcher.add(11, [[{"text": "d", "op": "{1,2}"}, {"length": 1}]], greedy="FIRST")
    matcher.add(9, [[{"NORM": {"REGEX": "d"}}]], on_match=lambda *told: heard.append(told[2]))
    answers += [matcher(doc[:90]), heard]
    return [repr(each) for each in answers]


SUMMARY = "a Matcher tries only the patterns that a text can match"
PARTS = [Part("spacy.matcher.matcher", [_patches], "matching", sample=_matches)]
