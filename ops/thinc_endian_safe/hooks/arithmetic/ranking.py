"""Components that rank their candidates. Of equal ones, the first wins on every host.

NumPy's default sort is not stable, and differs between CPUs. The entity linker shuffles.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy

from ...backend import similarity, sums
from ...backend.samples import wave
from ...patching.rewriting import Router, reroute
from .. import specimens
from ..hook import Part


def sort_stably(argsort: Any, *args: Any, **kwargs: Any) -> Any:
    sums.count("argsort")
    return argsort(*args, **{**kwargs, "kind": "stable"})


def sort_for_reading_backwards(argsort: Any, *args: Any, **kwargs: Any) -> Any:
    method_of = () if argsort is numpy.argsort else (getattr(argsort, "__self__", 0),)
    scores, *options = method_of + args
    if not isinstance(scores, numpy.ndarray):
        return argsort(*args, **kwargs)
    return similarity.argsort_for_reading_backwards(scores, *options or [kwargs.get("axis", -1)])


def link_in_fixed_order(function: Any, *args: Any, **kwargs: Any) -> Any:
    if function.__name__ == "shuffle":
        sums.count("shuffle")
        # Of a copy, so that later random numbers stay stock's. A proof draws none.
        return function(list(*args) if sums.tally.get() is None else [])
    if function.__name__ == "dot":
        operands = args if function is numpy.dot else (getattr(function, "__self__", None), *args)
        is_plain = type(operands[0]) is numpy.ndarray and len(operands) == 2 and not kwargs
        return similarity.dot(*operands) if is_plain else function(*args, **kwargs)
    return sums.call_in_fixed_order(function, *args, **kwargs)


def _choosing_spans(module: Any) -> None:
    (doc,), model = specimens.docs("a b"), specimens.predicting(None)
    spans = specimens.ragged(numpy.array([[0, 1], [0, 2]], "i"), 2)
    for most, has_negative in (1, False), (2, False), (2, True):
        options = {"max_positive": most, "add_negative_label": has_negative}
        spancat = module.SpanCategorizer(doc.vocab, model, None, allow_overlap=most > 1, **options)
        spancat.add_label("a")
        spancat.set_annotations([doc], (spans, wave(2, 1 + has_negative)))


def _choosing_lemmas(module: Any) -> None:
    (doc,), model = specimens.docs("a"), specimens.predicting([wave(1, 0)])
    module.EditTreeLemmatizer(doc.vocab, model, top_k=1000).predict([doc])  # Only many are sorted.


def _linking(name: str, module: Any) -> None:
    from spacy.kb import InMemoryLookupKB

    (doc,) = specimens.docs("a")
    doc.ents, kb = [("A", 0, 1)], InMemoryLookupKB(doc.vocab, 2)
    for entity in "bc":
        kb.add_entity(entity, 1, [1, 2])
    kb.add_alias("a", ["b", "c"], [0.5, 0.5])
    options: dict[str, Any]
    options = dict.fromkeys(("n_sents", "incl_prior", "incl_context", "candidates_batch_size"), 1)
    options |= {"labels_discard": [], "entity_vector_length": 2, "use_gold_ents": False}
    options |= {"get_candidates": lambda kb, span: kb.get_candidates(span)}
    options |= {"get_candidates_batch": None, "generate_empty_kb": lambda *_: kb}
    linker = getattr(module, name)
    wanted = {key: options[key] for key in options.keys() & linker.__init__.__code__.co_varnames}
    linker = linker(doc.vocab, specimens.predicting(wave(1, 2)), **wanted)
    linker.set_kb(lambda vocab: kb)
    linker.predict([doc])


def _part(module: str, router: Router, sample: Callable[[Any], None], calls: str) -> Part:
    plan = reroute(f"dot shuffle {sums.METHODS}" if "dot" in calls else calls, router)
    return Part(module, [plan], f"the ranking in {module}", sample=sample, rerouted=calls)


_LINKERS = {
    "spacy.pipeline.entity_linker": "EntityLinker",
    "spacy.pipeline.legacy.entity_linker": "EntityLinker_v1",
    "spacy_legacy.components.entity_linker": "EntityLinker_v1",
}
_LEMMATIZER = "spacy.pipeline.edit_tree_lemmatizer"

SUMMARY = "the linker's scores, and ties between candidates, have a fixed order"
PARTS = [
    _part("spacy.pipeline.spancat", sort_stably, _choosing_spans, "argsort " * 3),
    _part(_LEMMATIZER, sort_for_reading_backwards, _choosing_lemmas, "argsort"),
    *(
        _part(module, link_in_fixed_order, partial(_linking, name), "norm shuffle dot")
        for module, name in _LINKERS.items()
    ),
]
