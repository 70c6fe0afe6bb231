"""Lets listeners train on a curated transformer, with the same sums on every host."""

from typing import Any

from ....patching.patches import Gate, Patch, SetAttribute
from ...hook import Part
from ..reductions import IN_FIXED_ORDER


def _float_of_one_item(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _mend_float(pipe: Any, gate: Gate) -> Patch:
    """It calls `float` on an array of one item, which NumPy 2.4 refuses."""
    return SetAttribute(pipe, "float", _float_of_one_item)


PARTS = [Part("spacy_curated_transformers.pipeline.transformer", [_mend_float, IN_FIXED_ORDER])]
