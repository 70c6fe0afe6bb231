"""A service's threads share one pipeline."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.corpus import annotated_docs, trained_pipeline
from thinc_endian_safe.check import cases


@pytest.fixture
def busy_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        yield pool
    sys.setswitchinterval(before)


def ruled_pipeline(labels, beam_width):
    nlp = cases.tiny_pipeline()
    nlp.get_pipe("ner").cfg["beam_width"] = beam_width
    patterns = [{"label": f"L{n}", "pattern": [{"ORTH": f"key{n}"}]} for n in range(labels)]
    nlp.add_pipe("entity_ruler", before="ner").add_patterns(patterns)
    return nlp


@pytest.mark.parametrize("beam_width", [1, 2])
def test_labels_from_a_ruler_arrive_while_others_predict(busy_threads, beam_width):
    texts = [f"Ada wired 40 euros to key{n} in Lisbon ." for n in range(24)]

    def entities(nlp, each):
        return [[(e.text, e.label_) for e in doc.ents] for doc in each(nlp, texts)]

    expected = entities(ruled_pipeline(24, beam_width), map)
    assert all((f"key{n}", f"L{n}") in found for n, found in enumerate(expected))
    assert entities(ruled_pipeline(24, beam_width), busy_threads.map) == expected


@pytest.mark.parametrize("name", ["parser", "ner"])
def test_threads_that_bring_no_new_label_predict_side_by_side(busy_threads, name):
    nlp = ruled_pipeline(1, 1)
    expected = nlp(text := "Ada paid key0 .").to_json()
    tok2vec, all_inside = nlp.get_pipe(name).model.layers[0], threading.Barrier(4, timeout=60)
    forward = tok2vec._func
    tok2vec._func = lambda *args, **kwargs: (all_inside.wait(), forward(*args, **kwargs))[1]
    assert [doc.to_json() for doc in busy_threads.map(nlp, [text] * 4)] == [expected] * 4


def test_a_new_label_holds_up_no_other_pipeline(busy_threads):
    nlp, other = ruled_pipeline(1, 1), cases.tiny_pipeline()
    tok2vec = nlp.get_pipe("ner").model.layers[0]
    forward = tok2vec._func

    def asks_the_other(*args, **kwargs):
        busy_threads.submit(other, "Ada paid .").result(timeout=60)
        return forward(*args, **kwargs)

    tok2vec._func = asks_the_other
    assert nlp("key0").ents[0].label_ == "L0"


@pytest.mark.slow_on_s390x
def test_after_the_first_call_prediction_changes_no_component():
    """What does not change cannot be raced for. The vocabulary grows, under the GIL."""
    names = ["tok2vec", "tagger", "morphologizer", "parser", "ner", "senter", "spancat"]
    nlp = trained_pipeline([*names, "textcat", "textcat_multilabel", "trainable_lemmatizer"], 1)
    first, *texts = (doc.text for doc in annotated_docs(nlp.vocab, 6))

    def state():
        def held(layer):
            plain = list(map(id, getattr(layer, "__dict__", {}).values()))  # A listener's own.
            return layer.attrs, layer._dims, layer._params, plain

        models = (component.model for _, component in nlp.pipeline)
        saved = [component.to_bytes(exclude=["vocab"]) for _, component in nlp.pipeline]
        return saved, [pickle.dumps(held(layer)) for model in models for layer in model.walk()]

    nlp(first)
    before = state()
    assert all(doc.has_annotation("DEP") for doc in [*nlp.pipe(texts), nlp(texts[0])])
    assert state() == before
