"""The NER adds any label that a Doc already has to its model, while it predicts.

Threads may share it, but one that brings a new label has it alone.
"""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from ..patching.patches import wrap
from .hook import THREADS, Hook, Part


class _Turns:
    """A lock for many readers or one writer. A writer that waits keeps new readers out."""

    def __init__(self) -> None:
        self._door, self._emptied = threading.Lock(), threading.Condition(threading.Lock())
        self.readers: set[int] = set()
        self.writer: int | None = None

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        try:
            with self._door:
                self.readers.add(threading.get_ident())
            yield
        finally:
            with self._emptied:
                self.readers.discard(threading.get_ident())
                self._emptied.notify()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._emptied:
                self._emptied.wait_for(lambda: not self.readers)
            try:
                self.writer = threading.get_ident()
                yield
            finally:
                self.writer = None


# By the id of a model, for as long as a thread is parsing with it.
_turns: "weakref.WeakValueDictionary[int, _Turns]" = weakref.WeakValueDictionary()
_finding = threading.Lock()


def _forget_other_threads() -> None:
    global _turns, _finding
    _turns, _finding = weakref.WeakValueDictionary(), threading.Lock()


os.register_at_fork(after_in_child=_forget_other_threads)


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


def _parse(original: Callable[..., Any], parser: Any, docs: Any, *args: Any, **kwargs: Any) -> Any:
    if _keeps_its_labels(parser):
        return original(parser, docs, *args, **kwargs)
    with _finding:
        turns = _turns.setdefault(id(parser.model), _Turns())
    if threading.get_ident() in (*turns.readers, turns.writer):  # One of its own layers calls it.
        return original(parser, docs, *args, **kwargs)
    with turns.shared():
        if not _brings_a_label(parser.moves, docs):
            return original(parser, docs, *args, **kwargs)
    with turns.alone():
        return original(parser, docs, *args, **kwargs)


HOOK = Hook(
    "parser_labels",
    THREADS,
    "threads can share an NER that meets new labels",
    [
        Part(
            "spacy.pipeline.transition_parser",
            [wrap("Parser.greedy_parse", _parse), wrap("Parser.beam_parse", _parse)],
        )
    ],
)
