"""The span categorizer's shortcuts against spaCy's own loops."""

import numpy
import pytest
import spacy
from spacy.ml.extract_spans import extract_spans
from spacy.pipeline import SpanCategorizer
from spacy.tokens import Doc
from thinc.api import Linear, Ragged

from thinc_endian_safe.hooks import installer


def candidates(draw, sizes, least_length=1):
    counts = [draw.integers(4) if size else 0 for size in sizes]
    starts = [draw.integers(size) for size, count in zip(sizes, counts) for _ in range(count)]
    limits = numpy.repeat(sizes, counts)
    bounds = [(at, draw.integers(at + least_length, to + 1)) for at, to in zip(starts, limits)]
    dtype = draw.choice(["i", "l", "I"])
    return Ragged(numpy.array(bounds, dtype).reshape(-1, 2), numpy.array(counts, "i"))


def extracted(seed):
    draw = numpy.random.default_rng(seed)
    sizes = draw.integers(1, 6, 4).astype("i")
    X = Ragged(draw.random((sizes.sum(), 3), "f"), sizes)
    Y, backprop = extract_spans()((X, candidates(draw, sizes, min(seed % 3, 1))), False)
    gradient = backprop(Y)[0].data.tolist() if Y.lengths.any() else None
    return Y.data.tolist(), Y.lengths.tolist(), Y.lengths.dtype, gradient


def annotated(seed, vocab):
    draw = numpy.random.default_rng(seed)
    sizes, has_negative = draw.integers(0, 6, 4), seed % 4 == 0
    options = {"max_positive": [None, 2, 1][seed % 3], "add_negative_label": has_negative}
    options["allow_overlap"] = options["max_positive"] != 1 or seed % 5 > 1
    spancat = SpanCategorizer(vocab, Linear(), None, spans_key="sc", threshold=0.75, **options)
    for label in "ABC":
        spancat.add_label(label)
    docs, spans = [Doc(vocab, ["w"] * size) for size in sizes], candidates(draw, sizes)
    values = numpy.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 0.9, numpy.nan], "f")
    scores = draw.choice(values, (len(spans.data), 3 + has_negative))
    spancat.set_annotations(docs, (spans, scores))
    groups = [doc.spans["sc"] for doc in docs]
    return [([(s.start, s.end, s.label_) for s in each], repr(each.attrs)) for each in groups]


@pytest.mark.parametrize("is_extracting", [True, False])
def test_any_candidates_end_as_with_stock(activate, is_extracting):
    vocab = spacy.vocab.Vocab()

    def outcomes():
        return [extracted(seed) if is_extracting else annotated(seed, vocab) for seed in range(200)]

    activate()
    ours = outcomes()
    # A hook that fails its own proof would leave stock to be compared with stock.
    assert {each.hook.name: each.state for each in installer.status()}["spans"] == "on"
    activate(skip="spans")
    assert ours == outcomes()
