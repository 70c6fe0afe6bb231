"""The expected values are stock spaCy's on x86."""

import pickle

import numpy
import pytest
import spacy
from spacy.tokens import Doc

from support.helpers import BIG_ENDIAN, SELECTED, foreign, run_code, same_bits
from support.known_answers import noise
from thinc_endian_safe import ByteOrderError


def lemmas(language, text):
    nlp = spacy.blank(language)
    lemmatizer = nlp.add_pipe("lemmatizer")
    doc = lemmatizer(Doc(nlp.vocab, text.split(), pos=["NOUN", "VERB", "NOUN"]))
    return " ".join(token.lemma_ for token in doc)


def test_russian_and_ukrainian_lemmas():
    import pymorphy3

    assert lemmas("ru", "клиенты открыли вклады") == "клиент открыть вклад"
    assert lemmas("uk", "клієнти відкрили рахунки") == "клієнт відкрити рахунок"
    # It is made up, so the dictionary has to guess from its ending.
    assert pymorphy3.MorphAnalyzer().parse("бутявками")[0][2:4] == ("бутявка", 0.9987080103359173)


@pytest.mark.skipif(not BIG_ENDIAN, reason="stock is right on little-endian hosts")
def test_the_dictionaries_need_their_hook_and_the_reader_in_pure_python(activate, monkeypatch):
    import pymorphy3

    with monkeypatch.context() as patch, pytest.raises(ByteOrderError, match="compiled DAWG"):
        patch.setattr(pymorphy3.dawg, "EXTENSION_AVAILABLE", True)
        pymorphy3.MorphAnalyzer()
    activate(skip="pymorphy")
    with pytest.raises((EOFError, MemoryError)):
        pymorphy3.MorphAnalyzer()


def test_the_chinese_segmenters_weights_cross(activate, tmp_path):
    from spacy_pkuseg import inference, model

    weights = noise(2 * (3 + 2)).astype("d")
    weights[:6] = [9, 0, 0, 9, 9, 0]  # Each of three features decides between two tags.
    numpy.savez(tmp_path / "weights.npz", sizes=foreign(numpy.array([2, 3])), w=foreign(weights))
    loaded = model.Model.load(tmp_path)
    assert inference.decodeViterbi_fast([[1], [0], [2], [1]], loaded)[1] == [1, 0, 0, 1]

    (tmp_path / "saved").mkdir()
    loaded.save(tmp_path / "saved")
    saved = numpy.load(tmp_path / "saved/weights.npz")
    assert [saved[name].dtype.str for name in ("sizes", "w")] == ["<i8", "<f8"]
    assert weights.astype("<f8").tobytes() in pickle.dumps(loaded, 5)
    loaded.w = foreign(loaded.w)
    same_bits(pickle.loads(pickle.dumps(loaded, 5)).w, weights)

    activate(skip="pkuseg")
    with pytest.raises(ValueError, match="endian"):
        inference.decodeViterbi_fast([[1]], model.Model.load(tmp_path))


@pytest.mark.skipif(BIG_ENDIAN, reason="the same on every host, and slow under emulation")
def test_other_languages_import_none_of_these_packages():
    code = """
        import sys, spacy
        spacy.load("en_core_web_sm")("A loan.")
        assert not {"pymorphy3", "dawg_python", "spacy_pkuseg"} & set(sys.modules)
    """
    run_code(code, **SELECTED)
