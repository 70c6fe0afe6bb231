"""A matcher and a text to try it on, and a spaCy that was changed before our hooks went in."""

import contextlib
from unittest import mock

from spacy.lang.en import English
from spacy.matcher import Matcher
from spacy.matcher import matcher as matcher_module
from spacy.tokens import Doc

import thinc_endian_safe

VOCAB = English().vocab


def many(count=30, **options):
    matcher = Matcher(VOCAB, validate=False)
    for number in range(count):
        matcher.add(f"N{number % 7}", [[{"LOWER": f"w{number}"}, {"IS_DIGIT": True}]], **options)
    return matcher


DOC = Doc(VOCAB, ["W3", "1", "w29", "22", "w4", "x", "w3", "3"])


def spans(matches):
    return [(VOCAB.strings[key], start, end) for key, start, end in matches]


@contextlib.contextmanager
def upstream_with(**functions):
    thinc_endian_safe.uninstall()
    with mock.patch.multiple(matcher_module, **functions):
        thinc_endian_safe.install()
        try:
            yield
        finally:
            thinc_endian_safe.uninstall()
