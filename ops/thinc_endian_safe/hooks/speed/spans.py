"""Spares the span categorizer its loops in Python over every candidate span."""

from typing import Any

import numpy

from ...backend.samples import wave
from ...inference.recognition import is_spacys_own
from ...patching.functions import redirect
from ...patching.patches import Original
from .. import specimens
from ..hook import Part


def _are_plain(spans: Any) -> bool:
    """Whether there are spans, each a start and an end, and each of them is some text's."""
    bounds, counts = spans.data, spans.lengths
    if not all(type(each) is numpy.ndarray and each.dtype.kind == "i" for each in (bounds, counts)):
        return False
    return spans.data_shape == (-1, 2) and 0 < len(bounds) == counts.sum()


def _extract(original: Original, model: Any, source_spans: Any, is_train: bool) -> Any:
    X, spans = source_spans
    if is_train or not _are_plain(spans) or len(spans) != len(X):
        return original(model, source_spans, is_train)
    starts, ends = spans.data.T
    if (lengths := ends - starts).min() < 1:
        return original(model, source_spans, is_train)
    first_rows = starts + (X.lengths.cumsum() - X.lengths).repeat(spans.lengths)
    shifts = (first_rows + lengths - lengths.cumsum()).repeat(lengths)
    Y = type(X)(X.dataXd[numpy.arange(len(shifts)) + shifts], lengths)
    return Y, lambda dY: original(model, source_spans, False)[1](dY)


def _set_annotations(original: Original, spancat: Any, docs: Any, indices_scores: Any) -> Any:
    """spaCy is given only the spans that reach the threshold."""
    (spans, scores), threshold = indices_scores, spancat.cfg["threshold"]
    is_multilabel = is_spacys_own(spancat) and spancat.cfg["max_positive"] != 1
    is_plain = _are_plain(spans) and type(scores) is numpy.ndarray and threshold is not None
    if not (is_multilabel and is_plain and scores.ndim == 2 and len(scores) == len(spans.data)):
        return original(spancat, docs, indices_scores)
    ends = spans.lengths.cumsum()
    starts, is_kept = ends - spans.lengths, (scores >= threshold).any(axis=1)
    is_kept[starts[starts < ends]] = True  # A text with no candidate at all gets no scores.
    kept = is_kept.nonzero()[0]
    fewer = type(spans)(spans.data[kept], kept.searchsorted(ends) - kept.searchsorted(starts))
    return original(spancat, docs, (fewer, scores[kept]))


def _candidates() -> Any:
    return specimens.ragged(numpy.array([[0, 1], [0, 2], [1, 2], [1, 3]], "i"), 3, 0, 1)


def _extracted(module: Any) -> Any:
    Y = module.extract_spans().predict((specimens.ragged(wave(6, 2), 2, 1, 3), _candidates()))
    return Y.data, Y.lengths


def _annotated(module: Any) -> Any:
    docs = specimens.docs("a b", "c", "a b c")
    model = specimens.predicting(None)
    spancat = module.SpanCategorizer(docs[0].vocab, model, None, spans_key="sc")
    spancat.add_label("a")
    spancat.set_annotations(docs, (_candidates(), numpy.array([[0.9], [0.1], [0.5], [0.2]], "f")))
    return repr([(list(doc.spans["sc"]), doc.spans["sc"].attrs) for doc in docs])


_EXTRACTING = [redirect("forward", _extract)]
_CHOOSING = [redirect("SpanCategorizer.set_annotations", _set_annotations)]

SUMMARY = "the span categorizer handles its candidates all at once"
PARTS = [
    Part("spacy.ml.extract_spans", _EXTRACTING, "extracting spans", sample=_extracted),
    Part("spacy.pipeline.spancat", _CHOOSING, "choosing spans", sample=_annotated),
]
