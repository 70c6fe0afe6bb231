"""The indexed Matcher against spaCy's own: the same story is played to each, and both tell it."""

import copy
import gc
import pickle
import random
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from unittest import mock

import numpy
import pytest
from spacy.matcher import Matcher
from spacy.tokens import Doc, Span, Token

import thinc_endian_safe
from support.helpers import BIG_ENDIAN
from support.matchers import DOC, VOCAB, many, spans
from thinc_endian_safe.hooks.speed.matcher import PARTS
from thinc_endian_safe.rules import index, matching
from thinc_endian_safe.rules._compiled import PRICES

WORDS = ["a", "A", "b", "B", "cc", "1", "22", ".", "é"]
TAGS = ["NN", "VB", "DT"]


@pytest.fixture(autouse=True)
def extensions():
    Token.set_extension("size", getter=len, force=True)
    Token.set_extension("upper", getter=lambda token: token.text.upper(), force=True)
    yield
    Token.remove_extension("size")
    Token.remove_extension("upper")


@pytest.fixture
def searches(always_indexed, monkeypatch):
    """Lists whether the index answered, for each call."""
    answered, search = [], index.PatternIndex.search

    def spy(*arguments):
        answered.append((found := search(*arguments)) is not None)
        return found

    monkeypatch.setattr(index.PatternIndex, "search", spy)
    return answered


def against_stock(activate, story):
    ours = story()
    activate(skip="matcher")
    assert ours == story()
    return ours


def plain_token(draw):
    word, few = draw.choice(WORDS), draw.sample(WORDS, draw.randrange(4))
    choices = [
        *({name: word} for name in ("ORTH", "TEXT", "lower", "NORM", "LEMMA")),
        *({name: {test: few}} for name in ("ORTH", "LOWER", "LEMMA") for test in ("IN", "NOT_IN")),
        {"ORTH": {"IN": few, "NOT_IN": [word]}},
        {"TAG": draw.choice(TAGS)},
        {"TAG": {"IN": draw.sample(TAGS, 2)}},
        {"POS": draw.choice(["NOUN", "VERB"])},
        {"POS": {"NOT_IN": ["NOUN"]}},
        {"MORPH": draw.choice(["", "Number=Sing"])},
        {"MORPH": {"IN": ["", "Case=Nom|Number=Sing", "Number=Sing|Case=Nom"][: len(few)]}},
        {"ENT_TYPE": draw.choice(["", "ORG"])},
        {"ENT_IOB": draw.choice("IOB")},
        {"ENT_IOB": {"IN": ["B", "I"]}},
        {"LENGTH": 2},
        {"LENGTH": {"IN": [2, 3]}},
        {"SHAPE": "x"},
        {"TEXT": {"REGEX": draw.choice(["^[a-c]", "[B2]$", "x"])}},
        {"LOWER": {"REGEX": "b|1", "NOT_IN": few}},
        *({name: draw.random() < 0.5} for name in ("IS_DIGIT", "IS_SENT_START", "SPACY")),
    ]
    return {name: value for each in draw.sample(choices, draw.choice([0, 1, 1, 1, 2]))
            for name, value in each.items()}  # fmt: skip


def any_token(draw):
    extras = [
        *({"OP": op} for op in ("?", "*", "+", "!", "{2}", "{1,2}", "{,2}", "{2,}")),
        {"LEMMA": {"REGEX": "^[a-c]"}},
        {"TEXT": {"REGEX": {"IN": ["a", "2"]}}},
        {"NORM": {"FUZZY1": "ca"}},
        {"NORM": {"FUZZY1": {"NOT_IN": ["ca"]}}},
        {"LENGTH": {">": 1}},
        {"MORPH": {"IS_SUPERSET": ["Number=Sing"]}},
        {"_": {"size": 2}},
        {"_": {"upper": {"IN": ["A", "CC"]}}},
    ]
    return plain_token(draw) | (draw.choice(extras) if draw.random() < 0.3 else {})


def any_doc(draw):
    size = draw.choice([0, 1, 2, 9, 9, 14])
    doc = Doc(
        VOCAB,
        draw.choices(WORDS, k=size),
        draw.choices([True, False], k=size),
        tags=draw.choices(TAGS, k=size),
        pos=draw.choices(["NOUN", "VERB"], k=size),
        lemmas=draw.choices(WORDS, k=size),
        morphs=draw.choices(["", "Number=Sing", "Case=Nom|Number=Sing"], k=size),
        sent_starts=draw.choices([True, False, None], k=size),
    )
    if size > 4:
        doc.ents = [Span(doc, 2, 4, "ORG")]
        doc[1].norm_ = "cc"
    return doc if draw.random() < 0.9 else Doc(VOCAB, [token.text for token in doc])


def outcome(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            result = call(*arguments, **options)
        except Exception as error:
            result = type(error), str(error)
    if options.get("as_spans") and isinstance(result, list):
        result = [(span.label, span.start, span.end) for span in result]
    return result, [str(each.message) for each in warned]


def random_story(seed):
    draw, told, matcher = random.Random(seed), [], Matcher(VOCAB, validate=False)
    is_plain = seed % 2  # Then the index gives the matches itself.
    token = plain_token if is_plain else any_token

    def hear(caller, doc, place, matches):
        told.append((caller is matcher, doc.text, place, repr(matches)))

    def add():
        patterns = [[token(draw) for _ in range(draw.randint(1, 3))] for _ in range(3)]
        options = {}
        if not is_plain or seed % 4 == 1:
            options["greedy"] = draw.choice([None, None, None, "FIRST", "LONGEST"])
            options["on_match"] = draw.choice([None, None, None, hear])
        told.append(outcome(matcher.add, draw.choice([*"KLMNOP", 7]), patterns, **options))

    for _ in range(6):
        add()
    for _ in range(12):
        doc, chance = any_doc(draw), draw.random()
        tokens = doc if draw.random() < 0.7 else doc[draw.randrange(3) : draw.randrange(12)]
        names = "as_spans", "with_alignments", "allow_missing"
        options = {name: True for name in names if draw.random() < 0.15}
        told.append(outcome(matcher, tokens, **options))
        if chance < 0.2:
            told.append(outcome(matcher.remove, draw.choice([*"KLMNOP", 7])))
        elif chance < 0.5:
            add()
        elif chance < 0.6:
            matcher = copy.copy(matcher)  # By way of __reduce__, as a pickle goes.
    return told


@pytest.mark.parametrize("first", range(0, 20 if BIG_ENDIAN else 400, 20))
def test_any_story_ends_as_with_stock(activate, searches, first):
    against_stock(activate, lambda: [random_story(seed) for seed in range(first, first + 20)])
    assert sum(searches) > 100


def test_spacy_is_shown_only_the_patterns_that_the_text_can_match(monkeypatch):
    matcher, shown, make_copy = many(2000), [], matching._copy
    matcher.add("OPEN", [[{"LOWER": "w4"}, {"OP": "?"}], [{"LOWER": "absent"}, {"OP": "?"}]])
    monkeypatch.setattr(matching, "_copy", lambda *a: shown.append(a[2]) or make_copy(*a))
    for _ in range(PRICES.indexing // len(DOC) + 1):
        found = spans(matcher(DOC))
    assert found == [("N3", 0, 2), ("N1", 2, 4), ("OPEN", 4, 5), ("OPEN", 4, 6), ("N3", 6, 8)]
    assert shown[-1] == [3, 29, 2000]


def test_a_matcher_that_is_used_once_is_never_indexed(monkeypatch):
    monkeypatch.setattr(index, "anchor_of", None)
    assert len(many(200)(DOC)) == 3


def test_searches_that_gain_nothing_become_rare_but_a_large_job_is_searched(monkeypatch):
    matcher, searched, search = Matcher(VOCAB), [], index.PatternIndex.search
    matcher.add("EVERYWHERE", [[{"ORTH": "x"}, {"LENGTH": n, "OP": "?"}] for n in range(1, 40)])
    matcher(DOC)  # The hook proves itself here at the latest.
    monkeypatch.setattr(index.PatternIndex, "search", lambda *a: searched.append(a) or search(*a))
    assert {len(matcher(DOC)) for _ in range(300)} == {2}
    assert 0 < len(searched) < 10
    matcher(long := Doc(VOCAB, ["y"] * 1000))
    assert searched[-1][2] is long


def test_the_hooks_own_proof_reaches_the_index_and_the_copy(monkeypatch):
    many()
    searches = mock.Mock(wraps=index.PatternIndex.search)
    monkeypatch.setattr(index.PatternIndex, "search", lambda *arguments: searches(*arguments))
    monkeypatch.setattr(matching, "_copy", copies := mock.Mock(wraps=matching._copy))
    PARTS[0].sample(import_module(PARTS[0].module))
    assert (searches.call_count, copies.call_count) == (7, 5)


def test_a_pickle_is_stocks_and_its_matcher_is_indexed_again(activate, searches):
    def story():
        return pickle.dumps(many().__reduce__()[1][1:4]), pickle.loads(pickle.dumps(many()))(DOC)

    assert len(against_stock(activate, story)[1]) == 3
    assert searches[-1]


def test_a_pattern_that_is_edited_after_adding_matches_as_it_was(activate, searches):
    def story():
        matcher, words = many(), ["x"]
        pattern = [{"ORTH": {"IN": words}}, {"ORTH": "w3", "OP": "+"}]
        matcher.add("EDITED", [pattern])
        words[0] = pattern[1]["ORTH"] = "1"
        return spans(matcher(DOC))

    assert ("EDITED", 5, 7) in against_stock(activate, story)


def test_an_extensions_value_that_is_edited_after_adding_matches_as_it_was(activate, searches):
    def story():
        matcher, size = many(), numpy.array(1)
        matcher.add("EDITED", [[{"ORTH": "x", "_": {"size": size}}]])
        size += 1
        return spans(matcher(DOC))

    assert ("EDITED", 5, 6) in against_stock(activate, story)


def test_a_callback_may_change_its_matcher(activate, searches):
    def story():
        heard = []

        def change(matcher, doc, place, matches):
            heard.append(place)
            if "N1" in matcher:
                matcher.remove("N1")
                matcher.add("LATE", [[{"ORTH": "x"}]], on_match=change)

        matcher = many(on_match=change)
        return spans(matcher(DOC)), spans(matcher(DOC)), heard

    assert against_stock(activate, story)[2] == [0, 2, 0, 1, 2]


@pytest.mark.parametrize(
    "pattern",
    [
        [{"_": {"unregistered": 1}}, {"ORTH": "absent"}],
        [{"_": {"upper": {">": 1}}}, {"ORTH": "absent"}],
        [{"ORTH": "absent", "_": {"upper": {">": 1}}}],
        [{"ORTH": "absent", "DEP": "nsubj"}],
    ],
)
def test_a_pattern_that_cannot_match_still_raises(activate, searches, pattern):
    def story():
        matcher = many()
        matcher.add("BAD", [pattern])
        return outcome(matcher, DOC)[0]

    assert issubclass(against_stock(activate, story)[0], Exception)


def test_bad_calls_and_half_added_rules_end_as_with_stock(activate, searches):
    def story():
        matcher = many()
        return [
            outcome(matcher, "text"),
            outcome(matcher),
            outcome(matcher, DOC, True),
            outcome(matcher, DOC, spans=True),
            outcome(matcher, doclike=DOC),
            outcome(matcher.add, "EMPTY", [[]]),
            outcome(matcher.add, "NONE", []),
            outcome(matcher.add, key="NAMED", patterns=[[{"ORTH": "1"}]]),
            outcome(matcher, DOC),
            outcome(matcher.add, "HALF", [[{"ORTH": "x"}], [{"ORTH": "x", "OP": "?!"}]]),
            outcome(matcher, DOC),
            [outcome(matcher.remove, key) for key in list(matcher._patterns)],
            outcome(matcher, DOC),
        ]

    assert ("HALF", 5, 6) in spans(against_stock(activate, story)[10][0])


def test_what_was_added_without_the_hook_is_matched(activate, searches):
    matcher = many()
    matcher(DOC)
    thinc_endian_safe.uninstall()
    matcher.add("MEANWHILE", [[{"ORTH": "x"}]])
    activate()
    assert ("MEANWHILE", 5, 6) in spans(matcher(DOC))


def test_threads_share_a_matcher_from_its_first_call(activate, searches):
    def story():
        matcher = many(600)
        matcher.add("OPEN", [[{"LOWER": "w4"}, {"OP": "?"}]])
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(matcher, [DOC] * 40))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        assert {len(each) for each in against_stock(activate, story)} == {5}
    finally:
        sys.setswitchinterval(interval)


def test_two_changes_that_overlap_are_both_kept(activate, searches):
    def story():
        matcher = many()

        class Interrupted(dict):
            def items(self):
                with ThreadPoolExecutor(1) as pool:
                    pool.submit(matcher.add, "INNER", [[{"ORTH": "x"}]]).result()
                return super().items()

        matcher.add("OUTER", [[{"ORTH": "1"}], [Interrupted(ORTH="x")]])
        both = spans(matcher(DOC))
        matcher.remove("INNER")
        return both, spans(matcher(DOC))

    assert {("INNER", 5, 6), ("OUTER", 5, 6)} < set(against_stock(activate, story)[0])


def test_a_change_that_never_ends_keeps_no_later_pattern():
    """As in a child that was forked during another thread's `add`."""
    matcher = many()

    class Endless(dict):
        def items(self):
            gc.collect()
            before = len(gc.get_objects())
            for _ in range(1000):
                matcher.add("PASSING", [[{"ORTH": "x"}]])
                matcher.remove("PASSING")
            growth.append(len(gc.get_objects()) - before)
            return super().items()

    growth = []
    matcher.add("OUTER", [[Endless(ORTH="x")]])
    assert max(growth) < 500


def test_a_matcher_that_is_built_inside_anothers_add_lends_it_no_pattern(activate, searches):
    def story():
        matcher, other = many(), many()
        outcome(other.add, "HALF", [[{"ORTH": "1"}], [{"OP": "?!"}]])  # Now it has no index.

        class Busy(dict):
            def items(self):
                other.add("INNER", [[{"ORTH": "x"}]])
                return super().items()

        matcher.add("OUTER", [[Busy(ORTH="22")]])
        return [each for each in spans(matcher(DOC)) if each[0] == "OUTER"]

    assert against_stock(activate, story) == [("OUTER", 3, 4)]
    assert searches[-1]


def test_a_rule_that_is_removed_during_a_search_is_not_matched(searches, monkeypatch):
    matcher, search = many(), index.PatternIndex.search
    monkeypatch.setattr(
        index.PatternIndex, "search", lambda *told: (search(*told), matcher.remove("N3"))[0]
    )
    assert spans(matcher(DOC)) == [("N1", 2, 4)]


def test_rare_patterns_spans_and_callbacks_end_as_with_stock(activate, searches):
    class Local(int):
        pass

    def story():
        told, shortened = [], DOC.copy()
        for pattern in [{"ORTH": "x", "OP": "{0}"}], [{"_": {"size": Local(3)}}]:
            matcher = many()
            told += outcome(matcher.add, "RARE", [pattern]), outcome(matcher, DOC)

        matcher, stale = many(), shortened[1:]
        with shortened.retokenize() as retokenizer:
            retokenizer.merge(shortened[4:])
        told.append(outcome(matcher, stale))

        def append(matcher, doc, place, matches):
            matches.append((VOCAB.strings["ABSENT"], 0, 1))

        matcher.add("ABSENT", [[{"ORTH": "absent"}]], on_match=lambda *_: told.append("heard"))
        matcher.add("APPENDS", [[{"ORTH": "x"}]], on_match=append)
        matcher(DOC)
        return told

    assert against_stock(activate, story)[-1] == "heard"


def test_a_rule_that_is_removed_while_it_is_indexed_is_never_matched_again(searches, monkeypatch):
    matcher, anchor_of = many(), index.anchor_of
    before = matcher(DOC)
    matcher.add("KEPT", [[{"ORTH": "absent"}, {}]])
    for key in ("GONE", "LATE"):
        matcher.add(key, [[{"ORTH": "x"}]])
    matcher.remove("GONE")

    def remove_meanwhile(steps, predicates):
        if len(steps) == 1:
            matcher.remove("LATE")
        return anchor_of(steps, predicates)

    monkeypatch.setattr(index, "anchor_of", remove_meanwhile)
    assert matcher(DOC) == matcher(DOC) == before


def test_the_sieve_stays_sparse_as_a_matcher_grows_between_calls(searches):
    matcher = many()
    for number in range(3000):
        matcher.add("MORE", [[{"ORTH": f"p{number}"}]])
        if number % 100 == 99:
            assert spans(matcher(Doc(VOCAB, ["p0", f"p{number}"]))) == [
                ("MORE", 0, 1),
                ("MORE", 1, 2),
            ]
    sieve = matcher._filter.index._sieve
    assert 0 < sum(sieve) < len(sieve) / 10


def test_removed_rules_leave_the_index(searches):
    matcher = many()
    for number in range(300):
        matcher.add("PASSING", [[{"ORTH": f"p{number}"}]])
        matcher(DOC)
        matcher.remove("PASSING")
    assert sum(map(len, matcher._filter.index._by_shape.values())) <= 2 * 30 + 1
