"""A speed hook runs only on spaCy's own classes. Whatever a subclass does, it does as on stock."""

from unittest import mock

import pytest
import spacy
from spacy.lang.en import English
from spacy.language import Language
from spacy.lookups import Lookups
from spacy.matcher import Matcher
from spacy.pipeline import EntityRecognizer, EntityRuler, Lemmatizer
from spacy.tokens import Doc, Span
from thinc.api import Model

from support.matchers import DOC, VOCAB, many
from thinc_endian_safe import _kernels
from thinc_endian_safe.check import cases
from thinc_endian_safe.rules import index


def test_a_matcher_or_a_container_of_the_users_is_left_to_spacy(always_indexed, monkeypatch):
    matcher = type("Own", (Matcher,), {})(VOCAB)
    matcher.add("ALL", [[{"ORTH": f"w{number}"}] for number in range(30)])
    stock = many()
    monkeypatch.setattr(index.PatternIndex, "search", None)
    assert len(matcher(DOC)) == 3
    assert len(stock(type("Own", (Doc,), {})(VOCAB, [token.text for token in DOC]))) == 3
    assert len(stock(type("Own", (Span,), {})(DOC, 0, len(DOC)))) == 3


def test_a_language_may_have_its_own_pipe():
    class Lowering(English):
        def pipe(self, texts, batch_size=8):
            return super().pipe(map(str.lower, texts), batch_size=batch_size)

    (nlp := Lowering()).add_pipe("entity_ruler").add_patterns([{"label": "A", "pattern": "Acme"}])
    assert [each.text for each in nlp("Acme or acme").ents] == ["acme"]


def test_a_lemmatizer_may_be_unhashable():
    class Comparable(Lemmatizer):
        def __eq__(self, other):
            return self is other

    lemmatizer, tables = Comparable(VOCAB, None, mode="rule"), Lookups()
    tables.add_table("lemma_rules", {"noun": [["s", ""]]})
    lemmatizer.initialize(lookups=tables)
    assert lemmatizer(Doc(VOCAB, ["claims"], pos=["NOUN"]))[0].lemma_ == "claim"


@pytest.mark.skipif(not hasattr(Language, "memory_zone"), reason="spaCy 3.7 has no zones")
def test_a_lemmatizer_may_lack_a_cache():
    class Bare(Lemmatizer):
        def __init__(self):
            pass

        def __call__(self, doc):
            return doc

    Language.factory("bare_lemmatizer", func=lambda nlp, name: Bare())
    (nlp := spacy.blank("en")).add_pipe("bare_lemmatizer")
    with nlp.memory_zone():
        assert len(nlp("a b")) == 2


def test_a_ruler_may_count_its_own_patterns():
    class Empty(EntityRuler):
        def __len__(self):
            return 0

    ruler = Empty(nlp := English(), patterns=[{"label": "A", "pattern": "a"}])
    with pytest.warns(UserWarning, match="W036"):
        ruler(nlp("a"))


def test_a_parser_or_a_layer_of_the_users_class_takes_spacys_steps():
    nlp = cases.tiny_pipeline()
    stock, doc = nlp.get_pipe("ner"), nlp(cases.TEXTS[0])
    own = type("Own", (EntityRecognizer,), {})(nlp.vocab, stock.model, moves=stock.moves)
    for layer in nlp.get_pipe("tok2vec").model.walk():
        layer.__class__ = type("Own", (Model,), {"__slots__": ()})
    with mock.patch.multiple(_kernels, parse=None, embed=None):
        bare = nlp.get_pipe("tok2vec")(nlp.make_doc(doc.text))
    assert (bare.tensor == doc.tensor).all()
    with mock.patch.object(_kernels, "parse", None):
        assert [each.text for each in own(bare).ents] == [each.text for each in doc.ents]
