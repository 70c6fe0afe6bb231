"""A ruler's phrases skip the earlier components only where stock would match the same."""

from unittest import mock

import pytest
import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer

from thinc_endian_safe import _kernels
from thinc_endian_safe.check import cases

TEXT = cases.TEXTS[0]
PHRASES = [{"label": "X", "pattern": " ".join(TEXT.split()[at : at + 2])} for at in (0, 3)]
pytestmark = pytest.mark.filterwarnings("ignore:.*(W012|W036)")


@Language.component("merge_first_two")
def merge_first_two(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    return doc


class UsersTokenizer(Tokenizer):
    pass


def nothing(nlp):
    pass


def a_users_component(nlp):
    nlp.add_pipe("merge_first_two")


def merged_entities(nlp):
    nlp.add_pipe("merge_entities")


def a_rule_for_norms(nlp):
    nlp.add_pipe("attribute_ruler", "norms").add([[{}]], {"NORM": "same"})


def a_callback(nlp):
    matcher = nlp.add_pipe("entity_ruler", "first").matcher
    matcher.add("ANY", [[{}]], on_match=lambda *told: None)


def a_parser_that_merges(nlp):
    nlp.get_pipe("parser").cfg["learn_tokens"] = True


def a_users_tokenizer(nlp):
    """It could set entities, whose labels the NER would learn."""
    nlp.tokenizer = UsersTokenizer(nlp.vocab)


def labels_for_the_ner(nlp):
    ruler = nlp.add_pipe("entity_ruler", "first", before="ner")
    with nlp.select_pipes(enable=[]):
        ruler.add_patterns([{**PHRASES[0], "label": "NEW"}])


@pytest.mark.parametrize("factory", ["entity_ruler", "span_ruler"])
@pytest.mark.parametrize(
    "attribute, prepare, is_skipped",
    [
        (None, nothing, True),
        ("LOWER", a_rule_for_norms, True),
        ("NORM", a_rule_for_norms, False),
        ("TAG", nothing, False),
        (None, a_users_component, False),
        (None, merged_entities, False),
        (None, a_callback, False),
        (None, a_parser_that_merges, False),
        (None, a_users_tokenizer, False),
        (None, labels_for_the_ner, False),
    ],
)
def test_the_pipeline_is_stocks(activate, factory, attribute, prepare, is_skipped):
    def story():
        nlp = cases.tiny_pipeline()
        prepare(nlp)
        ruler = nlp.add_pipe(factory, config={"phrase_matcher_attr": attribute})
        with mock.patch.object(_kernels, "embed", wraps=_kernels.embed) as embed:
            ruler.add_patterns(PHRASES)
        assert ruler.nlp is nlp and not nlp.disabled
        saved = nlp.to_bytes(exclude=["strings"])
        return embed.called, (
            saved,
            ruler.patterns,
            nlp(TEXT).to_json(),
            len(ruler.match(nlp(TEXT))),
        )

    ran_the_network, ours = story()
    activate(skip="rulers")
    assert story() == (True, ours)
    assert ran_the_network != is_skipped


def test_a_saved_ruler_loads_without_the_network(tmp_path):
    nlp = cases.tiny_pipeline()
    nlp.add_pipe("entity_ruler", config={"overwrite_ents": True}).add_patterns(PHRASES)
    nlp.to_disk(tmp_path)
    with mock.patch.object(_kernels, "embed", None):
        loaded = spacy.load(tmp_path)
    found = [each.text for each in loaded(TEXT).ents if each.label_ == "X"]
    assert found == [each["pattern"] for each in PHRASES]


def test_a_bad_pattern_leaves_the_ruler_its_pipeline():
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("entity_ruler")
    with pytest.raises(KeyError):
        ruler.add_patterns([{"label": "X"}])
    assert ruler.nlp is nlp


def test_only_an_empty_ruler_warns(recwarn):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("entity_ruler")
    with pytest.warns(UserWarning, match="W036"):
        nlp(TEXT)
    ruler.add_patterns(PHRASES)
    assert len(nlp(TEXT).ents) == 2 and not recwarn


@pytest.mark.parametrize("index", range(-4, 4))
def test_an_attribute_goes_to_stocks_token_or_gives_its_error(activate, index):
    def story():
        nlp = spacy.blank("en")
        ruler, doc = nlp.add_pipe("attribute_ruler"), nlp.make_doc("a b c a b d")
        ruler.add([[{"ORTH": "a"}]], {"LEMMA": "first"})
        ruler.add([[{"ORTH": "a"}, {}, {}], [{"ORTH": "b"}, {}]], {"LEMMA": "second"}, index)
        try:
            ruler(doc)
        except ValueError as error:
            assert index not in range(-2, 2)
            return str(error), doc.to_json()
        return doc.to_json()

    ours = story()
    activate(skip="rulers")
    assert ours == story()
