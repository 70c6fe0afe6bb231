"""Components that rank their candidates. Of equal ones, the first wins on every host.

NumPy's default sort is not stable, and differs between CPUs. The entity linker shuffles.
"""

from collections.abc import Callable
from typing import Any

import numpy

from ...backend import similarity, sums
from ...patching.rewriting import reroute_calls
from ..hook import ARITHMETIC, Hook, Part


def sort_stably(argsort: Any) -> Any:
    return argsort(kind="stable")


def sort_for_reading_backwards(argsort: Any, scores: Any) -> Any:
    if not isinstance(scores, numpy.ndarray):
        return argsort(scores)
    return scores.shape[-1] - 1 - argsort(scores[..., ::-1], kind="stable")


def link_in_fixed_order(function: Any, *args: Any, **kwargs: Any) -> Any:
    if function.__name__ == "shuffle":
        return function(list(*args))  # Of a copy, so that later random numbers stay stock's.
    if function is numpy.dot:
        return similarity.dot(*args, **kwargs)
    return sums.call_in_fixed_order(function, *args, **kwargs)


def _part(module_name: str, functions: str, calls: str, router: Callable[..., Any]) -> Part:
    return Part(
        module_name,
        lambda module: [
            reroute_calls(module, name, tuple(calls.split()), router) for name in functions.split()
        ],
        {module_name.replace(".", "/") + ".py": functions} if calls == "argsort" else {},
    )


HOOK = Hook(
    "ranking",
    ARITHMETIC,
    "the linker's scores, and ties between candidates, have a fixed order",
    [
        _part(
            "spacy.pipeline.spancat",
            "SpanCategorizer._make_span_group_multilabel "
            "SpanCategorizer._make_span_group_singlelabel",
            "argsort",
            sort_stably,
        ),
        _part(
            "spacy.pipeline.edit_tree_lemmatizer",
            "EditTreeLemmatizer._scores2guesses_top_k_guardrail",
            "argsort",
            sort_for_reading_backwards,
        ),
        *(
            _part(module, function, "dot norm shuffle", link_in_fixed_order)
            for module, function in (
                ("spacy.pipeline.entity_linker", "EntityLinker.predict"),
                ("spacy.pipeline.legacy.entity_linker", "EntityLinker_v1.predict"),
                ("spacy_legacy.components.entity_linker", "EntityLinker_v1.predict"),
            )
        ),
    ],
)
