"""The passes that `add` leaves out make no difference to what spaCy compiles."""

import contextlib
import pickle
import random
import warnings
from unittest import mock

import pytest
from spacy.lang.en import English
from spacy.matcher import Matcher
from spacy.matcher import matcher as matcher_module
from spacy.tokens import Doc
from spacy.vocab import Vocab

import thinc_endian_safe
from support.helpers import BIG_ENDIAN
from support.matchers import upstream_with
from support.token_patterns import good_or_bad_pattern
from thinc_endian_safe.hooks import installer
from thinc_endian_safe.hooks.speed.matcher import HOOK


def what_adding_does(patterns):
    """The steps are read from our log, or else on their way out of spaCy's function."""
    matcher, steps, error = Matcher(Vocab(), validate=False), [], None
    matcher.add(1, [])
    log, stock = getattr(matcher._filter, "patterns", None), matcher_module._preprocess_pattern

    def spy(*arguments):
        steps.append(stock(*arguments))
        return steps[-1]

    with (
        mock.patch.object(matcher_module, "_preprocess_pattern", spy if log is None else stock),
        warnings.catch_warnings(record=True) as warned,
    ):
        warnings.simplefilter("always")
        try:
            matcher.add(1, patterns)
        except Exception as raised:
            error = type(raised), str(raised)
    if log:
        steps = [pickle.loads(each) if type(each) is bytes else each for _, each in log.values()]
    predicates = [(type(each), each.i, each.key) for each in matcher._extra_predicates]
    tables = predicates, matcher._extensions, matcher._seen_attrs, list(matcher.vocab.strings)
    return error, None if error else steps, tables, [str(each.message) for each in warned]


def test_any_pattern_is_compiled_or_refused_as_by_stock(activate):
    draw = random.Random(0)
    rules = [
        [good_or_bad_pattern(draw) for _ in range(draw.randint(1, 2))]
        for _ in range(300 if BIG_ENDIAN else 6000)
    ]
    (logged := Matcher(Vocab())).add("RULE", [[{}]])
    assert logged._filter.patterns
    ours = list(map(what_adding_does, rules))
    activate(skip="matcher")
    for rule, outcome in zip(rules, ours):
        assert outcome == what_adding_does(rule), rule
    assert sum(error is None for error, *_ in ours) > len(rules) / 10


PASSES = "_get_operators", "_get_attr_values", "_get_extensions", "_get_extra_predicates"


def release(calls, **changed):
    """A spaCy whose functions are all in Python, so that none of them looks like a wrapper."""

    def in_python(name):
        function = changed.get(name, getattr(matcher_module, name))
        return lambda *arguments: calls.append(name) or function(*arguments)

    names = *PASSES, "_preprocess_pattern", "unpickle_matcher"
    return upstream_with(**{name: in_python(name) for name in names})


def test_a_token_goes_through_only_the_passes_that_it_needs():
    def passes_for(token):
        calls.clear()
        Matcher(Vocab(), validate=False).add("RULE", [[token]])
        return [calls.count(name) for name in PASSES]

    with release(calls := []):
        passes_for({})  # The hook proves itself.
        assert passes_for({"lower": "a", "IS_STOP": True}) == [0, 1, 0, 0]
        assert passes_for({"TEXT": {"IN": ["a"]}, "OP": "+"}) == [1, 0, 0, 1]
        assert passes_for({"_": {"size": 1}}) == [0, 0, 1, 1]
        assert passes_for({"Lower": "a"}) == [1, 1, 1, 1]

        calls.clear()
        HOOK.parts[0].sample()
        assert set(calls) == set(PASSES), "the proof must try each of them"


def test_the_hook_steps_aside_for_a_release_that_compiles_otherwise():
    operators = matcher_module._get_operators
    with release([], _get_operators=lambda token: operators({"OP": "+"} if token else {})):
        matcher = Matcher(vocab := Vocab(), validate=False)
        matcher.add(1, [[{"ORTH": "a"}]])
        assert sorted(matcher(Doc(vocab, ["a", "a"]))) == [(1, 0, 1), (1, 0, 2), (1, 1, 2)]
        assert installer._status(HOOK).state == "stepped aside"


def optional_punctuation(stock):
    return lambda token: stock({"OP": "?"} if "IS_PUNCT" in token else token)


def without_punctuation(stock):
    return lambda token, *rest: stock({} if "IS_PUNCT" in token else token, *rest)


def without_the_last_step(stock):
    def compile_pattern(pattern, vocab, extensions, predicates, fuzzy):
        options = {"extensions_table": extensions, "extra_predicates": predicates}
        steps = stock(pattern, vocab, fuzzy_compare=fuzzy, **options)
        return steps[:-1] if "IS_PUNCT" in pattern[-1] else steps

    return compile_pattern


def without_the_last_step_by_position(stock):
    return lambda pattern, *rest: stock(pattern, *rest)[: -1 if "IS_PUNCT" in pattern[-1] else None]


@pytest.mark.parametrize("comes_first", [True, False])
@pytest.mark.parametrize(
    ("name", "wrapper", "end"),
    [
        ("_get_operators", optional_punctuation, 1),
        ("_get_attr_values", without_punctuation, 2),
        ("_preprocess_pattern", without_the_last_step, 1),
        ("_preprocess_pattern", without_the_last_step_by_position, 1),
    ],
)
def test_another_librarys_wrapper_has_its_effect(always_indexed, name, wrapper, end, comes_first):
    def wrapped():
        return {name: wrapper(getattr(matcher_module, name))}

    def story(meanwhile):
        matcher = Matcher(vocab := English().vocab)
        matcher.add(2, [[{"ORTH": word}] for word in "cdefg"])
        with meanwhile:
            matcher.add(1, [[{"ORTH": "a"}, {"IS_PUNCT": True}]])
        assert matcher(Doc(vocab, ["a", "b", "c"])) == [(1, 0, end), (2, 2, 3)]

    if comes_first:
        thinc_endian_safe.uninstall()
        with upstream_with(**wrapped()):
            story(contextlib.nullcontext())
    else:
        story(mock.patch.multiple(matcher_module, **wrapped()))
