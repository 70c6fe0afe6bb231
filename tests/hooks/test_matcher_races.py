"""A matcher that another thread changes, at each of our instructions in turn."""

import pytest
from spacy.matcher import Matcher
from spacy.tokens import Doc
from spacy.vocab import Vocab

from support.interruptions import interrupted
from thinc_endian_safe.hooks import proof
from thinc_endian_safe.hooks.speed import matcher as hook
from thinc_endian_safe.rules import index, matching

pytestmark = pytest.mark.slow_on_s390x

MODULES = hook, index, matching
VOCAB = Vocab()


@pytest.fixture(autouse=True)
def proved(activate, always_indexed):
    Matcher(VOCAB).add("PROOF", [[{}]])


def test_two_first_rules_are_both_kept(activate):
    def story(place=None):
        activate()  # Only the first `add` after this runs any Python of ours.
        matcher = Matcher(VOCAB, validate=False)
        _, places = interrupted(
            [hook, proof],
            lambda: matcher.add(1, [[{"ORTH": "a"}]]),
            place,
            lambda: matcher.add(2, [[{"ORTH": "b", "OP": "+"}]], greedy="LONGEST"),
        )
        return matcher(Doc(VOCAB, list("abb"))), places

    places = story()[1]
    assert len(places) > 10
    for place in places:
        assert story(place)[0] == [(1, 0, 1), (2, 1, 3)], place


@pytest.mark.parametrize("stays", [False, True])
@pytest.mark.parametrize(("text", "expected"), [("abc", [(1, 0, 1), (1, 0, 2)]), ("ccc", [])])
def test_a_call_is_not_upset_by_changes(text, expected, stays):
    def story(place=None):
        matcher = Matcher(VOCAB, validate=False)
        matcher.add(2, [[{"ORTH": "gone"}]] * 60)
        matcher.add(1, [[{"ORTH": "a"}, {"OP": "?"}], *([{"ORTH": word}] for word in "uvwxyz")])
        matcher.remove(2)

        def change():
            matcher.add(3, [[{"LOWER": "absent"}]] * 30)  # The dict of patterns is compacted.
            if not stays:
                matcher.remove(3)

        doc = Doc(VOCAB, list(text))
        first, places = interrupted(
            MODULES, lambda: matcher(doc, with_alignments=True), place, change
        )
        return [[each[:3] for each in first], matcher(doc)], places

    places = story()[1]
    assert {"_catch_up", "_copy"} <= {code.co_name for code, _ in places}
    for place in places:
        assert story(place)[0] == [expected, expected], place
