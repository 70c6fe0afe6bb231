"""spaCy's greedy parser, stepped with the GIL held.

spaCy's loop releases the GIL, and its state methods then take it back about a thousand times
per word, only to look for an exception. With the GIL held, each of those is a counter increment.
"""

from types import SimpleNamespace
from typing import Any

import numpy

from .. import _kernels, backend


def can_run(model: Any) -> bool:
    # Without maxout and an upper layer, spaCy's two routes to the scores compute different things.
    return (
        isinstance(model.ops, backend.EndianSafeOps)
        and model.name == "parser_model"
        and model.attrs["has_upper"]
        and model.get_ref("lower").get_dim("nP") > 1
    )


def greedy_parse(parser: Any, docs: Any, drop: float) -> Any:
    """The final state of each document."""
    import thinc.model

    parser._ensure_labels_are_added(docs)
    thinc.model.set_dropout_rate(parser.model, drop)
    states = parser.moves.init_batch(docs)
    step = parser.model.predict(docs)
    # All that state2vec asks of its ops, without the layers of Python around each call.
    step.state2vec.ops = step.state2vec.numpy_ops = SimpleNamespace(
        cblas=parser.model.ops.cblas, maxout=_kernels.parser_maxout, asarray=lambda which: which
    )
    weights, bias = (step.vec2scores.get_param(name) for name in ("W", "b"))
    unseen = numpy.flatnonzero(step._class_mask == 0)

    active = [state for state in states if not state.is_final()]
    while active:
        hidden = step.state2vec.predict(step.get_token_ids(active))
        scores = _kernels.affine(hidden, weights, bias)
        if len(unseen):
            # spaCy's running minimum passes over any NaN but one that it starts from.
            first = scores[0, 0]
            scores[:, unseen] = first if first != first else numpy.fmin.reduce(scores, None)
        active = parser.transition_states(active, scores)
    step.clear_memory()
    return states
