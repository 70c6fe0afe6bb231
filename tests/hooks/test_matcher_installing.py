"""The matcher's hook goes in whole, or stays out."""

from spacy.matcher import Matcher

import thinc_endian_safe
from support.matchers import DOC, many, spans
from thinc_endian_safe.hooks import installer
from thinc_endian_safe.hooks.speed.matcher import HOOK
from thinc_endian_safe.patching.patches import SetAttribute


def test_the_hook_steps_aside_for_an_earlier_wrapper():
    thinc_endian_safe.uninstall()
    stock = Matcher.__call__
    theirs = SetAttribute(Matcher, "__call__", lambda *arguments: stock(*arguments)[:1])
    theirs.apply()
    try:
        thinc_endian_safe.install()
        matcher = many()
        assert {len(matcher(DOC)) for _ in range(50)} == {1}
    finally:
        thinc_endian_safe.uninstall()
        theirs.revert()


def test_the_hook_steps_aside_for_an_earlier_wrapper_that_renames_rules(always_indexed):
    thinc_endian_safe.uninstall()
    stock = Matcher.add

    def add(matcher, key, *arguments, **options):
        return stock(matcher, key.lower() if isinstance(key, str) else key, *arguments, **options)

    theirs = SetAttribute(Matcher, "add", add)
    theirs.apply()
    try:
        thinc_endian_safe.install()
        assert spans(many()(DOC)) == [("n3", 0, 2), ("n1", 2, 4), ("n3", 6, 8)]
    finally:
        thinc_endian_safe.uninstall()
        theirs.revert()


def test_no_patch_stays_in_when_one_of_them_fails(monkeypatch):
    thinc_endian_safe.uninstall()
    before, apply = dict(vars(Matcher)), SetAttribute.apply

    def refuse_call(patch):
        if patch._owner is Matcher and patch._key == "__call__":
            assert Matcher.add is not before["add"]
            raise TypeError("read-only")
        apply(patch)

    monkeypatch.setattr(SetAttribute, "apply", refuse_call)
    thinc_endian_safe.install()
    try:
        assert installer._status(HOOK)[1:] == ("stepped aside", "TypeError: read-only")
        assert vars(Matcher) == before and len(many()(DOC)) == 3
    finally:
        thinc_endian_safe.uninstall()
