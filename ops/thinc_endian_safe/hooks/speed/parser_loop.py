"""Greedy parsing, for speed alone: the results are the same.

spaCy's loop releases the GIL, and its state methods then take it back about a thousand times
per word, only to look for an exception. Driving the same steps with the GIL held makes each of
those a counter increment.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy
from spacy.ml.parser_model import ParserStepModel
from spacy.pipeline.transition_parser import Parser
from thinc.model import set_dropout_rate

from ... import _kernels, backend
from ...patching.patches import Patch, require, wrap


def _is_usual(model: Any) -> bool:
    # Without maxout and an upper layer, spaCy's two routes to the scores compute different things.
    return (
        isinstance(model.ops, backend.EndianSafeOps)
        and model.name == "parser_model"
        and model.attrs["has_upper"]
        and model.get_ref("lower").get_dim("nP") > 1
    )


def _greedy_parse(original: Callable[..., Any], parser: Any, docs: Any, drop: float = 0.0) -> Any:
    if not _is_usual(parser.model):
        return original(parser, docs, drop)
    parser._ensure_labels_are_added(docs)
    set_dropout_rate(parser.model, drop)
    states = parser.moves.init_batch(docs)
    step = parser.model.predict(docs)
    # All that state2vec asks of its ops, without the layers of Python around each call.
    step.state2vec.ops = step.state2vec.numpy_ops = SimpleNamespace(
        cblas=parser.model.ops.cblas, maxout=_kernels.maxout, asarray=numpy.asarray
    )
    weights, bias = (step.vec2scores.get_param(name) for name in ("W", "b"))
    unseen = numpy.flatnonzero(step._class_mask == 0)

    active = [state for state in states if not state.is_final()]
    while active:
        hidden = step.state2vec.predict(step.get_token_ids(active))
        scores = _kernels.affine(hidden, weights, bias)
        if len(unseen):
            scores[:, unseen] = scores.min()
        active = parser.transition_states(active, scores)
    step.clear_memory()
    return states


def patches() -> list[Patch]:
    require(Parser, "_ensure_labels_are_added", "transition_states")
    require(ParserStepModel, "get_token_ids", "clear_memory")
    return [wrap(Parser, "greedy_parse", _greedy_parse)]
