"""The shortcut past spaCy's checking of token patterns, against that checking."""

import random
from unittest import mock

import pytest
from spacy import attrs, schemas
from spacy.errors import MatchPatternError
from spacy.matcher import Matcher
from spacy.matcher import matcher as matcher_module
from spacy.vocab import Vocab

import thinc_endian_safe
from support.helpers import BIG_ENDIAN
from thinc_endian_safe.rules import validation

NAMES = [*sorted(validation.TEXTS | validation.FLAGS), *["OP"] * 4]
NAMES += ["ENT_IOB", "LENGTH", "_", "Lower", "lower", "WORD", attrs.ORTH, None]
TEXTS = ["a", "", "é\0", "\ud800", "?", "+", "?!", "{2}", "1"]
OTHERS = [None, 1, 0, 1.0, b"a", ["a"], ("a",)]


def any_value(draw):
    kind = draw.choice([TEXTS, TEXTS, [True, False], OTHERS, dict, dict])
    if kind is not dict:
        return draw.choice(kind)
    tests = draw.sample(["IN", "NOT_IN"] * 4 + ["in", "In", "REGEX", "=="], draw.randrange(3))
    lists = [draw.sample(TEXTS, 2), ["a"], ["a"], [], ["a", 1], ["a", None], "a", {"a"}, None]
    return {test: draw.choice(lists) for test in tests}


def any_pattern(draw):
    tokens = [
        {name: any_value(draw) for name in draw.sample(NAMES, draw.choice([0, 1, 1, 1, 2]))}
        for _ in range(draw.randrange(3))
    ]
    return draw.choice([tokens] * 8 + [tuple(tokens), [*tokens, "a"], [tokens]])


def test_spacy_accepts_every_pattern_that_is_called_plainly_valid():
    draw = random.Random(0)
    patterns = [any_pattern(draw) for _ in range(3000 if BIG_ENDIAN else 30_000)]
    plain = list(filter(validation.is_plainly_valid, patterns))
    assert len(patterns) / 20 < len(plain) < len(patterns) / 2
    assert [each for each in plain if schemas.validate_token_pattern(each)] == []


def test_only_a_plain_pattern_skips_spacys_checking(monkeypatch):
    matcher, plain = Matcher(Vocab()), [{"LOWER": {"IN": ["a"]}, "OP": "?"}, {"IS_DIGIT": True}]
    matcher.add("FIRST", [plain])  # The hook proves itself here at the latest.
    monkeypatch.setattr(schemas, "validate", checked := mock.Mock(wraps=schemas.validate))
    with pytest.raises(MatchPatternError, match="Pattern 1:\n.*IS_DIGIT"):
        matcher.add("BAD", [plain, [{"IS_DIGIT": "yes"}]])
    assert checked.call_count == 1
    assert "BAD" not in matcher


@pytest.mark.parametrize("token", [{"SHAPE": "x"}, {"LIKE_URL": True}, {"OP": "!"}])
def test_the_shortcut_is_not_taken_once_spacy_is_stricter(monkeypatch, token):
    def stricter(pattern):
        return ["withdrawn"] if any(token.keys() <= each.keys() for each in pattern) else []

    thinc_endian_safe.uninstall()
    with monkeypatch.context() as patch:
        patch.setattr(matcher_module, "validate_token_pattern", stricter)
        thinc_endian_safe.install()
        try:
            with pytest.raises(MatchPatternError, match="withdrawn"):
                Matcher(Vocab()).add("OLD", [[token]])
        finally:
            thinc_endian_safe.uninstall()
