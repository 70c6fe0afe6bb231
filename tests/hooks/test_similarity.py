import hashlib
import json

import numpy
import pytest
from spacy.tokens import Doc

from support import similarities
from support.helpers import DATA, foreign, same_bits
from support.known_answers import noise
from support.similarities import WORDS

STOCK = json.loads((DATA / "similarities.json").read_text())


def test_the_values_are_stock_x86s_to_rounding_and_the_bits_the_same_on_every_host():
    ours = json.loads(json.dumps(similarities.without_ties()))
    for exact in ("norms", "random_after_linking"):
        assert ours[exact] == STOCK[exact]
    for name in ("similarities", "context_score"):
        assert ours[name] == pytest.approx(STOCK[name], abs=2e-7)
    # These scores are rounded to four places, which can go either way.
    for found, expected in zip(ours["neighbours"], STOCK["neighbours"], strict=True):
        assert found[:2] == expected[:2]
        numpy.testing.assert_allclose(found[2], expected[2], atol=1.01e-4)
    assert ours["pruned"] == {
        word: [synonym, pytest.approx(score, abs=1.01e-4)]
        for word, (synonym, score) in STOCK["pruned"].items()
    }
    assert hashlib.sha256(json.dumps(ours).encode()).hexdigest()[:16] == "3cbf1e246055e63b"


def test_of_equal_neighbours_the_first_row_wins(ops):
    best = similarities.neighbours(30, 1)[1]
    for (first,), rows in zip(best, similarities.neighbours(30, 5)[1], strict=True):
        assert rows[:3] == [first, first + 30, first + 60] and rows[4] == rows[3] + 30
    pruned = similarities.pruned(30)
    assert pruned == {word: [WORDS[i % 30], 1.0] for i, word in enumerate(WORDS) if i >= 45}


def test_of_equal_candidates_the_first_wins():
    assert similarities.tied_links()[0] == ["Q0"] * 5
    assert similarities.tied_spans() == (WORDS[1:6:2], list(range(1, 40, 2)))
    assert similarities.tied_lemma() == "a" + WORDS[1]


def test_most_similar_takes_what_stock_takes():
    vectors, queries = similarities.vocabulary(90).vectors, noise(3, 300, seed=1)
    expected = vectors.most_similar(queries.copy(), n=4)
    vectors.data = foreign(vectors.data)
    for variant in (foreign(queries), queries.astype("d"), numpy.asfortranarray(queries)):
        same_bits(vectors.most_similar(variant, n=4)[1], expected[1])
        assert numpy.linalg.norm(variant, axis=1) == pytest.approx(1)
    vectors.data[5], vectors.data[7] = 0, numpy.nan
    assert vectors.most_similar(queries * 0, n=3)[1].tolist() == [[7, 0, 1]] * 3
    with pytest.raises(ValueError, match="E198"):
        vectors.most_similar(queries, n=91)


def test_norms_keep_users_hooks_setters_and_types():
    vocab = similarities.vocabulary(90)
    doc = Doc(vocab, [WORDS[0], "unknown"])
    kinds = [type(each.vector_norm) for each in (doc, doc[:], doc[0], vocab[WORDS[0]], doc[1])]
    assert kinds == [float, numpy.float32, numpy.float32, numpy.float32, float]
    doc.vector_norm = 3.0
    doc.user_token_hooks["vector_norm"] = lambda token: 4.0
    assert (doc.vector_norm, doc[0].vector_norm) == (3.0, 4.0)


def test_a_docs_similarity_is_float32_with_any_numpy():
    doc, *others = similarities.containers()
    for other in others:
        for value in (doc.similarity(other), other.similarity(doc)):
            assert type(value) is float and value == float(numpy.float32(value))


def test_similarity_keeps_its_shortcuts_and_users_hooks():
    doc, other, span, *_ = similarities.containers()
    assert doc.similarity(other=doc.copy()) == 1.0
    with pytest.warns(UserWarning, match="W008"):
        assert doc.similarity(Doc(doc.vocab, ["unknown"])) == 0.0
    for hooks in (doc.user_hooks, doc.user_span_hooks, doc.user_token_hooks):
        hooks["similarity"] = lambda one, another: 0.1
    assert [each.similarity(other) for each in (doc, span, doc[0])] == [0.1] * 3
