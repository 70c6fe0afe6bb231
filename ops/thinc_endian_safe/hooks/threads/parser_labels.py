"""The NER adds any label that a Doc already has to its model, while it predicts.

Threads may share it, but one that brings a new label has it alone. Each lock is written in C and
held by a `with`, so that an exception at any instant releases it.
"""

import os
import threading
from typing import Any

from ...patching.patches import Original, wrap
from ..hook import Part

# By the id of a model: the lock of its door, and one that each thread holds while it is inside.
_doors: dict[int, tuple[Any, set[Any]]] = {}
os.register_at_fork(after_in_child=_doors.clear)


def _keeps_its_labels(parser: Any) -> bool:
    """The dependency parser overrides this method with one that does nothing."""
    return parser._ensure_labels_are_added.__qualname__.startswith("DependencyParser.")


def _brings_a_label(moves: Any, docs: Any) -> bool:
    return any(
        # The move that leaves a token outside any entity never takes a label.
        label not in moves.labels.get(action, ()) and moves.move_name(action, 0) != "O"
        for label in set().union(*map(moves.get_doc_labels, docs))
        for action in moves.action_types
    )


def _parse(original: Original, parser: Any, docs: Any, *args: Any, **kwargs: Any) -> Any:
    if _keeps_its_labels(parser):
        return original(parser, docs, *args, **kwargs)
    door, seats = _doors.setdefault(id(parser.model), (threading.RLock(), set()))
    if any(seat._is_owned() for seat in list(seats)):  # One of its own layers calls it.
        return original(parser, docs, *args, **kwargs)
    with (mine := threading.RLock()):
        try:
            with door:
                seats.add(mine)
            if not _brings_a_label(parser.moves, docs):
                return original(parser, docs, *args, **kwargs)
        finally:
            seats.discard(mine)
    with door:
        for seat in list(seats):
            with seat:  # It waits for that thread to leave.
                pass
        return original(parser, docs, *args, **kwargs)


_PLANS = [wrap("Parser.greedy_parse", _parse), wrap("Parser.beam_parse", _parse)]

SUMMARY = "threads can share an NER that meets new labels"
PARTS = [Part("spacy.pipeline.transition_parser", _PLANS)]
