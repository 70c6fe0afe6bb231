"""Components that rank their candidates. Of equal ones, the first wins on every host.

NumPy's default sort is not stable, and differs between CPUs. The entity linker shuffles.
"""

from typing import Any

import numpy

from ...backend import similarity, sums
from ...patching.rewriting import reroute
from ..hook import ARITHMETIC, Hook, Part


def sort_stably(argsort: Any, *args: Any, **kwargs: Any) -> Any:
    return argsort(*args, **{**kwargs, "kind": "stable"})


def sort_for_reading_backwards(argsort: Any, *args: Any, **kwargs: Any) -> Any:
    scores, *options = (
        args if argsort is numpy.argsort else (getattr(argsort, "__self__", 0), *args)
    )
    if not isinstance(scores, numpy.ndarray):
        return argsort(*args, **kwargs)
    axis = options[0] if options else kwargs.get("axis", -1)
    return scores.shape[axis] - 1 - numpy.flip(scores, axis).argsort(axis, kind="stable")


def link_in_fixed_order(function: Any, *args: Any, **kwargs: Any) -> Any:
    if function.__name__ == "shuffle":
        return function(list(*args))  # Of a copy, so that later random numbers stay stock's.
    if function.__name__ == "dot":
        operands = args if function is numpy.dot else (getattr(function, "__self__", None), *args)
        is_plain = type(operands[0]) is numpy.ndarray and len(operands) == 2 and not kwargs
        return similarity.dot(*operands) if is_plain else function(*args, **kwargs)
    return sums.call_in_fixed_order(function, *args, **kwargs)


_LINKERS = (
    "spacy.pipeline.entity_linker",
    "spacy.pipeline.legacy.entity_linker",
    "spacy_legacy.components.entity_linker",
)

HOOK = Hook(
    "ranking",
    ARITHMETIC,
    "the linker's scores, and ties between candidates, have a fixed order",
    [
        Part("spacy.pipeline.spancat", [reroute("argsort", sort_stably)]),
        Part(
            "spacy.pipeline.edit_tree_lemmatizer", [reroute("argsort", sort_for_reading_backwards)]
        ),
        *(
            Part(module, [reroute(f"dot shuffle {sums.METHODS}", link_in_fixed_order)])
            for module in _LINKERS
        ),
    ],
)
