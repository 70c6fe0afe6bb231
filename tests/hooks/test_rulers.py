"""The rulers match, write, warn and fail as stock's do."""

import pytest
import spacy

from thinc_endian_safe.check import cases

TEXT = cases.TEXTS[0]
PHRASES = [{"label": "X", "pattern": " ".join(TEXT.split()[at : at + 2])} for at in (0, 3)]
pytestmark = pytest.mark.filterwarnings("ignore:.*(W012|W036)")


@pytest.mark.parametrize("factory", ["entity_ruler", "span_ruler"])
def test_phrases_go_through_the_rulers_own_pipeline(activate, factory):
    def story():
        nlp, seen = cases.tiny_pipeline(), []
        ruler = nlp.add_pipe(factory)

        def patterns():
            seen.extend([ruler.nlp is nlp, [token.tag_ for token in nlp(TEXT)]])
            yield from PHRASES

        ruler.add_patterns(patterns())
        return seen, nlp.to_bytes(), ruler.patterns, nlp(TEXT).to_json()

    ours = story()
    assert ours[0][0] and all(ours[0][1])
    activate(skip="rulers")
    assert story() == ours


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
