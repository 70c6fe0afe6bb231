"""The shortcut past spaCy's checking of token patterns, against that checking."""

import functools
import random
from unittest import mock

import pytest
from spacy import attrs, schemas
from spacy.errors import MatchPatternError
from spacy.matcher import Matcher
from spacy.matcher import matcher as matcher_module
from spacy.vocab import Vocab

from support.helpers import BIG_ENDIAN
from support.matchers import upstream_with
from support.token_patterns import good_or_bad_pattern
from thinc_endian_safe.rules import validation

IOB = attrs.NAMES.index("ENT_IOB")


@pytest.fixture
def any_checking_is_spacys(monkeypatch):
    monkeypatch.setattr(validation, "_is_spacys_own", lambda _: True)
    monkeypatch.setattr(validation, "_valid_forms", set())


def test_every_pattern_gets_the_errors_that_spacy_gives_it(any_checking_is_spacys, monkeypatch):
    monkeypatch.setattr(validation, "_MOST_FORMS", 10**6)
    draw, asked = random.Random(0), mock.Mock(wraps=schemas.validate_token_pattern)
    patterns = [good_or_bad_pattern(draw) for _ in range(1500 if BIG_ENDIAN else 30_000)]
    for pattern in patterns:
        before = asked.call_count
        errors = validation.validate(asked, pattern)
        if asked.call_count == before:
            assert errors == schemas.validate_token_pattern(pattern), pattern
    assert len(patterns) / 2 < asked.call_count < len(patterns) * 0.95


@pytest.mark.parametrize(
    ("valid", "invalid"),
    [
        ({"OP": "?"}, {"OP": "a"}),
        ({"op": "{2}"}, {"op": "{a}"}),
        ({"ENT_IOB": "B"}, {"ENT_IOB": "X"}),
        ({"ent_iob": 3}, {"ent_iob": 4}),
        ({IOB: "B"}, {IOB: "X"}),
        ({IOB - len(attrs.NAMES): "B"}, {IOB - len(attrs.NAMES): "X"}),
        ({attrs.ORTH: "a"}, {float(attrs.ORTH): "a"}),
        ({"IS_DIGIT": True}, {"IS_DIGIT": 1}),
        ({"ORTH": {"IN": ["a"]}}, {"ORTH": {"IN": ["a", 1]}}),
        ({"ORTH": {"FUZZY": {"IN": ["a"]}}}, {"ORTH": {"FUZZY": {"IN": [None]}}}),
    ],
)
def test_a_valid_token_does_not_vouch_for_one_that_only_looks_like_it(valid, invalid):
    matcher = Matcher(Vocab())
    assert matcher_module.validate_token_pattern([valid]) == []
    with pytest.raises(MatchPatternError, match="Pattern 1:\n"):
        matcher.add("BAD", [[valid], [valid, invalid]])
    assert "BAD" not in matcher


@pytest.mark.parametrize(
    "token_with",
    [
        lambda word: {"lower": word, "op": "{1,2}"},
        lambda word: {"LOWER": {"IN": list(word)}},
        lambda word: {"TEXT": {"FUZZY": {"NOT_IN": [word]}}, "LENGTH": {">": len(word)}},
        lambda word: {"_": {"stem": {"REGEX": word}}},
    ],
)
def test_spacy_is_not_asked_again_when_only_the_words_differ(monkeypatch, token_with):
    matcher = Matcher(Vocab())
    matcher.add("FIRST", [[token_with("a")]])
    monkeypatch.setattr(schemas.TokenPatternSchema, "__init__", None)
    matcher.add("SECOND", [[token_with("bc"), token_with("d")]])
    assert len(matcher) == 2


def test_the_forms_are_bounded(any_checking_is_spacys):
    sizes = set()
    for number in range(2 * validation._MOST_FORMS):
        validation.validate(lambda _: [], [{"_": {f"name{number}": 1}}])
        sizes.add(len(validation._valid_forms))
    assert max(sizes) == validation._MOST_FORMS


def test_a_token_that_holds_itself_is_left_to_spacy(any_checking_is_spacys):
    token = {}
    token["ORTH"] = token
    assert validation.validate(lambda _: ["refused"], [token]) == ["refused"]


@pytest.mark.parametrize(
    ("name", "is_allowed", "good", "bad"),
    [
        ("POS", lambda value: value in ("NOUN", {"IN": ["NOUN"]}), "NOUN", "noun"),
        ("LOWER", lambda value: " " not in value, "a", "a b"),
        ("LENGTH", lambda value: value != -1, 2, -1),
    ],
)
def test_the_shortcut_is_not_taken_once_spacy_judges_the_values(
    any_checking_is_spacys, name, is_allowed, good, bad
):
    def stricter(pattern):
        return ["refused" for each in pattern if name in each and not is_allowed(each[name])]

    with upstream_with(validate_token_pattern=stricter):
        Matcher(Vocab()).add("GOOD", [[{name: good}]])
        with pytest.raises(MatchPatternError, match="refused"):
            Matcher(Vocab()).add("BAD", [[{name: bad}]])


def test_an_earlier_wrapper_judges_every_pattern():
    stock, seen = schemas.validate_token_pattern, []
    wrapper = functools.wraps(stock)(lambda pattern: seen.append(pattern) or stock(pattern))
    with upstream_with(validate_token_pattern=wrapper):
        Matcher(Vocab()).add("TAGS", [[{"tag": "NN"}], [{"tag": "VB"}]])
    assert seen[-2:] == [[{"tag": "NN"}], [{"tag": "VB"}]]


@pytest.mark.parametrize("name", ["validate", "TokenPatternSchema"])
def test_what_passed_while_the_checking_was_off_vouches_for_nothing(name):
    (matcher := Matcher(Vocab())).add("PROOF", [[{}]])
    with mock.patch.object(schemas, name, lambda *arguments, **fields: []):
        matcher.add("LET IN", [[{"IS_DIGIT": "yes"}]])
    with pytest.raises(MatchPatternError):
        matcher.add("BAD", [[{"IS_DIGIT": "no"}]])
