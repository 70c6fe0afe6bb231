"""Tells Thinc's own layers from any that were replaced, wrapped, subclassed or given other ops.

Nothing is remembered about a model. So every change to it is seen, and none of this is pickled.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from .. import _kernels, backend

# The kind of each forward function that is upstream's own. The hooks fill it.
KINDS: dict[Callable[..., Any], str] = {}

MaxoutLayer = tuple[Any, Any, Any, Any]  # A maxout's W and b, and a layer norm's G and b.


@cache
def _classes() -> tuple[type, type]:
    from thinc.model import Model

    return Model, backend.EndianSafeOps


def kind(node: Any) -> str | None:
    return _kernels.kind_of_layer(node, KINDS, _classes())


def is_spacys_own(instance: Any) -> bool:
    """False for a subclass, which may count on any step that a quicker way leaves out."""
    return type(instance).__module__.startswith("spacy.")


def in_sequence(nodes: Sequence[Any]) -> tuple[list[str | None], list[Any]]:
    """The kinds and the layers that run one after another in prediction, however they nest."""
    return _kernels.layers_in_sequence(nodes, KINDS, _classes())


def maxout_layer(maxout: Any, norm: Any) -> MaxoutLayer | None:
    try:
        W, b = maxout.get_param("W"), maxout.get_param("b")
        fits = W.shape == (maxout.get_dim("nO"), maxout.get_dim("nP"), maxout.get_dim("nI"))
        return (W, b, norm.get_param("G"), norm.get_param("b")) if fits else None
    except (KeyError, ValueError):  # It is not initialised, which Thinc says better.
        return None
