"""spaCy's greedy parser, stepped by compiled code that holds the GIL for the transitions.

spaCy's loop releases the GIL, and its state methods then take it back about a thousand times
per word, only to look for an exception. With the GIL held, each of those is a counter increment.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

from .. import _kernels, backend
from . import recognition


def can_run(model: Any) -> bool:
    # Without maxout and an upper layer, spaCy's two routes to the scores compute different things.
    return (
        isinstance(model.ops, backend.EndianSafeOps)
        and recognition.kind_of_function(model._func) == "parser_model"
        and model.attrs["has_upper"]
        and model.layers[1].get_dim("nP") > 1
    )


def _set_dropout_rate(model: Any, rate: float) -> None:
    """Prediction ignores the rate, but stock sets it and files hold it. Thinc's walk is slower."""
    layers = {model}
    while layers:
        for layer in layers:
            if "dropout_rate" in layer._attrs:
                layer._attrs["dropout_rate"] = rate
        layers = {child for layer in layers for child in layer._layers}


def greedy_parse(parser: Any, docs: Any, drop: float) -> Any:
    """The final state of each document."""
    from spacy.ml.parser_model import ParserStepModel
    from spacy.pipeline.transition_parser import Parser

    parser._ensure_labels_are_added(docs)
    _set_dropout_rate(parser.model, drop)
    states = parser.moves.init_batch(docs)
    tok2vec, lower, *_, upper = parser.model.layers
    features = lower.predict(tok2vec.predict(docs))
    # All that get_token_ids asks of its object.
    step = SimpleNamespace(state2vec=SimpleNamespace(nF=features.shape[1]))
    _kernels.parse(
        [state for state in states if not state.is_final()],
        partial(ParserStepModel.get_token_ids, step),
        partial(Parser.transition_states, parser),  # Stock never calls an override to predict.
        features,
        lower.get_param("b"),
        upper.get_param("W"),
        upper.get_param("b"),
        list(parser.model.attrs["unseen_classes"] or ()),
    )
    return states
