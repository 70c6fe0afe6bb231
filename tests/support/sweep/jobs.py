"""What the sweep disturbs. Each job is prepared in a folder, and holds its results to stock's."""

import json
import os
import pickle
import zlib
from contextlib import nullcontext, suppress

import spacy
import srsly
from spacy.lookups import Lookups
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vectors import Vectors
from spacy.vocab import Vocab

import thinc_endian_safe
from thinc_endian_safe.check import cases

from .. import handmade
from ..corpus import annotated_docs
from ..symptoms import SYMPTOMS
from . import in_a_child

EXPECTED = json.loads((cases.DATA / "expected.json").read_text())
SAVED = zlib.decompress((cases.DATA / "pipeline.bin").read_bytes())


def predicts_rightly(nlp):
    assert cases.describe(nlp(cases.TEXTS[0])) == EXPECTED["pipeline"].split()[0]


def _writes_a_corpus_rightly():
    docs = annotated_docs(Vocab(), 2)
    written = srsly.msgpack_loads(zlib.decompress(DocBin(docs=docs).to_bytes()))
    expected = handmade.docbin_message(docs, "little")
    assert (written["lengths"], written["tokens"]) == (expected["lengths"], expected["tokens"])


def _with_rules():
    nlp, lookups = spacy.blank("en"), Lookups()
    nlp.vocab.vectors = Vectors(
        strings=nlp.vocab.strings, data=cases.noise(2, 4), keys=["loans", "w7"]
    )
    lookups.add_table("lemma_rules", {"noun": [["s", ""]]})
    lookups.add_table("lemma_index", {"noun": ["loan"]})
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "loans"}]], {"POS": "NOUN"})
    nlp.add_pipe("lemmatizer", config={"mode": "rule"}).initialize(lookups=lookups)
    patterns = [[{"ORTH": f"w{number}"}, {"ORTH": "!", "OP": "?"}] for number in range(40)]
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "W", "pattern": p} for p in patterns])
    nlp.add_pipe("spancat", config={"threshold": 0, "suggester": {"sizes": [2]}}).add_label("S")
    nlp.get_pipe("spancat").initialize(lambda: [Example.from_dict(nlp.make_doc("a b"), {})])
    return nlp


def _zones_end_on_an_exception():
    """spaCy 3.7 has no zones. In stock 3.8.7 an exception leaves freed words in the vocabulary."""
    if not hasattr(vocab := Vocab(), "memory_zone"):
        return False
    with suppress(KeyboardInterrupt), vocab.memory_zone():
        raise KeyboardInterrupt
    return not vocab.in_memory_zone


def predicting(folder):
    nlp, with_rules = cases.tiny_pipeline(), _with_rules()
    zone = with_rules.memory_zone if _zones_end_on_an_exception() else nullcontext

    def work():
        predicts_rightly(nlp)
        with zone():
            doc = with_rules("loans w7 ! " + "and " * 300)
            assert (doc[0].lemma_, [each.text for each in doc.ents]) == ("loan", ["w7 !"])
            assert len(doc.spans["sc"]) == len(doc) - 1
            assert doc[:1].similarity(doc[0]) > 0.999
        assert doc.vocab.vectors.most_similar(cases.noise(2, 4))[1].tolist() == [[0], [1]]

    return work, nlp


def loading(folder):
    def save():
        (nlp := cases.tiny_pipeline()).to_disk(folder)
        return pickle.dumps(nlp)

    pickled = in_a_child(save, 600)  # This process must stay cold.

    def work():
        predicts_rightly(spacy.load(folder))
        predicts_rightly(pickle.loads(pickled))

    return work, None


def saving(folder):
    nlp = cases.tiny_pipeline()

    def work():
        nlp.to_disk(saved := folder / str(os.getpid()))
        assert all(model.read_bytes() in SAVED for model in saved.glob("*/model"))
        assert nlp.get_pipe("ner").model.to_bytes() in SAVED
        assert cases.noise(2, 3).astype("<f").tobytes() in pickle.dumps(doc)
        _writes_a_corpus_rightly()

    (doc := Doc(Vocab(), ["a", "b"])).tensor = cases.noise(2, 3)
    return work, nlp


def without_a_pipeline(folder):
    def work():
        _writes_a_corpus_rightly()
        (own := folder / str(os.getpid())).mkdir(exist_ok=True)
        for name in "docbin", "tables", "kb", "msgpack":
            SYMPTOMS[name](own)
        for case in cases.ngrams, cases.sums:
            assert case() == EXPECTED[case.__name__]

    return work, None


def installing(folder):
    thinc_endian_safe.uninstall()
    return thinc_endian_safe.install, None


JOBS = {job.__name__: job for job in (predicting, loading, saving, without_a_pipeline, installing)}
