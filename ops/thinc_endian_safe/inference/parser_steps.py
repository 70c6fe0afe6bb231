"""spaCy's greedy parser, stepped by compiled code that holds the GIL for the transitions.

spaCy's loop releases the GIL, and its state methods then take it back about a thousand times
per word, only to look for an exception. With the GIL held, each of those is a counter increment.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy

from .. import _kernels
from ..patching import attempts
from . import recognition

# It is told a component's name, a Doc, and the scores of each step that the loop took for it.
Listener = Callable[[str, Any, Any], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def can_run(parser: Any) -> bool:
    is_own = recognition.is_spacys_own(parser) and recognition.is_spacys_own(parser.moves)
    return is_own and recognition.kind(parser.model) == "parser_model"


def greedy_parse(parser: Any, docs: Any, drop: float) -> Any:
    """The final state of each document."""
    parser._ensure_labels_are_added(docs)
    _kernels.set_dropout_rate(parser.model, drop)  # Prediction ignores it, but files hold it.
    states = parser.moves.init_batch(docs)
    tok2vec, lower, *_, upper = parser.model.layers
    has_upper = parser.model.attrs["has_upper"]
    features = lower.predict(tok2vec.predict(docs))
    # All that get_token_ids asks of its object.
    step = SimpleNamespace(state2vec=SimpleNamespace(nF=features.shape[1]))
    advance = _advancing(parser)
    unseen = list(parser.model.attrs["unseen_classes"] or ())
    tell = listener.get()
    log = _ScoreLog(states, advance) if tell and not attempts.current.get() else None
    _kernels.parse(
        [state for state in states if not state.is_final()],
        partial(_spacys().step_model.get_token_ids, step),
        log.advance if log else advance,
        features,
        lower.get_param("b"),
        upper.get_param("W") if has_upper else None,
        upper.get_param("b") if has_upper else None,
        unseen,
    )
    if tell and log:
        for doc, scores in zip(docs, log.by_state(unseen)):
            tell(parser.name, doc, scores)
    return states


@cache  # An import statement would cost each text as much as a few steps.
def _spacys() -> SimpleNamespace:
    from spacy.ml.parser_model import ParserStepModel
    from spacy.pipeline._parser_internals.ner import BiluoPushDown
    from spacy.pipeline.transition_parser import Parser

    return SimpleNamespace(step_model=ParserStepModel, ner_moves=BiluoPushDown, parser=Parser)


def _advancing(parser: Any) -> Callable[[Any, Any], Any]:
    # Stock never calls an override to predict.
    advance = partial(_spacys().parser.transition_states, parser)
    moves = parser.moves
    for number in reversed(range(moves.n_moves)) if type(moves) is _spacys().ner_moves else ():
        if moves.get_class_name(number) == "O":
            return partial(_kernels.advance_entities, advance, moves.apply_transition, number)
    return advance


class _ScoreLog:
    def __init__(self, states: list[Any], advance: Callable[[Any, Any], Any]) -> None:
        self._places = {id(state): place for place, state in enumerate(states)}
        self._advance = advance
        self._owners: list[int] = []
        self._steps: list[Any] = []

    def advance(self, states: list[Any], scores: Any) -> Any:
        self._owners += map(self._places.__getitem__, map(id, states))
        self._steps.append(scores.copy())
        return self._advance(states, scores)

    def by_state(self, unseen: list[int]) -> list[Any]:
        """Without the classes that a ruler's labels added. Those only repeat the batch's lowest."""
        if not self._steps:
            return []
        rows = numpy.concatenate(self._steps)[numpy.argsort(self._owners, kind="stable")]
        ends = numpy.bincount(self._owners, minlength=len(self._places)).cumsum()
        return numpy.split(numpy.delete(rows, unseen, axis=1) if unseen else rows, ends[:-1])
