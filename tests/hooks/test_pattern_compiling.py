"""The passes that `add` leaves out make no difference to what spaCy compiles."""

import contextlib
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
from support.token_patterns import good_or_bad_pattern
from thinc_endian_safe.hooks import installer
from thinc_endian_safe.hooks.speed.matcher import HOOK


@contextlib.contextmanager
def upstream_with(**functions):
    thinc_endian_safe.uninstall()
    with mock.patch.multiple(matcher_module, **functions):
        thinc_endian_safe.install()
        try:
            yield
        finally:
            thinc_endian_safe.uninstall()


def what_adding_does(patterns):
    """Another library's wrapper sees the steps, with and without us."""
    matcher, steps, error = Matcher(Vocab(), validate=False), [], None
    compile_pattern = matcher_module._preprocess_pattern

    def spy(*arguments):
        steps.append(compile_pattern(*arguments))
        return steps[-1]

    with (
        mock.patch.object(matcher_module, "_preprocess_pattern", spy),
        warnings.catch_warnings(record=True) as warned,
    ):
        warnings.simplefilter("always")
        try:
            matcher.add(1, patterns)
        except Exception as raised:
            error = type(raised), str(raised)
    predicates = [(type(each), each.i, each.key) for each in matcher._extra_predicates]
    tables = predicates, matcher._extensions, matcher._seen_attrs, list(matcher.vocab.strings)
    return error, steps, tables, [str(each.message) for each in warned]


def test_any_pattern_is_compiled_or_refused_as_by_stock(activate):
    draw = random.Random(0)
    rules = [
        [good_or_bad_pattern(draw) for _ in range(draw.randint(1, 2))]
        for _ in range(300 if BIG_ENDIAN else 6000)
    ]
    Matcher(Vocab()).add("PROOF", [[{}]])
    ours = list(map(what_adding_does, rules))
    activate(skip="matcher")
    for rule, outcome in zip(rules, ours):
        assert outcome == what_adding_does(rule), rule
    assert sum(error is None for error, *_ in ours) > len(rules) / 10


def test_only_a_list_is_taken_for_the_patterns():
    class Patterns(list):
        pass

    assert what_adding_does(Patterns([[{}]]))[0] is None
    for patterns in ([{}],), None, iter([[{}]]):
        assert "[E948]" in what_adding_does(patterns)[0][1]


def test_a_token_goes_through_only_the_passes_that_it_needs():
    names = "_get_operators", "_get_attr_values", "_get_extensions", "_get_extra_predicates"
    passes = {name: mock.Mock(wraps=getattr(matcher_module, name)) for name in names}

    def passes_for(token):
        before = [each.call_count for each in passes.values()]
        Matcher(Vocab(), validate=False).add("RULE", [[token]])
        return [each.call_count - count for each, count in zip(passes.values(), before)]

    with upstream_with(**passes):
        passes_for({})  # The hook proves itself.
        assert passes_for({"lower": "a", "IS_STOP": True}) == [0, 1, 0, 0]
        assert passes_for({"TEXT": {"IN": ["a"]}, "OP": "+"}) == [1, 0, 0, 1]
        assert passes_for({"_": {"size": 1}}) == [0, 0, 1, 1]
        assert passes_for({"Lower": "a"}) == [1, 1, 1, 1]

        for each in passes.values():
            each.reset_mock()
        HOOK.parts[0].sample()
        assert all(each.called for each in passes.values()), "the proof must try each of them"


def lower_casing(stock):
    return lambda pattern, *rest: stock(
        [{"LOWER": each["ORTH"].lower()} for each in pattern], *rest
    )


def always_optional(stock):
    return lambda token: stock({"OP": "?"} if token else {})


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("_preprocess_pattern", lower_casing, [(1, 0, 1), (1, 1, 2)]),
        ("_get_operators", always_optional, [(1, 0, 1)]),
    ],
)
def test_the_hook_steps_aside_when_patterns_are_compiled_otherwise(name, change, expected):
    with upstream_with(**{name: change(getattr(matcher_module, name))}):
        matcher = Matcher(vocab := English().vocab, validate=False)
        matcher.add(1, [[{"ORTH": "A"}]])
        assert matcher(Doc(vocab, ["A", "a"])) == expected
        assert installer._status(HOOK).state == "stepped aside"
