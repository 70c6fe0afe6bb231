"""The matcher's hook goes in whole, or stays out."""

import contextlib
from unittest import mock

import pytest
from spacy.lang.en import English
from spacy.matcher import Matcher
from spacy.matcher import matcher as matcher_module
from spacy.tokens import Doc

import thinc_endian_safe
from support.matchers import DOC, many, spans, upstream_with
from thinc_endian_safe.hooks import installer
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
        (status,) = (each for each in installer.status() if each.hook.name == "matcher")
        assert status[1:] == ("stepped aside", "TypeError: read-only")
        assert vars(Matcher) == before and len(many()(DOC)) == 3
    finally:
        thinc_endian_safe.uninstall()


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
