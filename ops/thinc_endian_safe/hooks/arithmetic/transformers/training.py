"""Lets listeners train on a curated transformer, with the same sums on every host."""

from typing import Any

from ....patching.patches import Patch, SetAttribute
from ...hook import Part
from ..reductions import in_fixed_order


def _float_of_one_item(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _patches(pipe: Any) -> list[Patch]:
    return [
        # It calls `float` on an array of one item, which NumPy 2.4 refuses.
        SetAttribute(pipe, "float", _float_of_one_item),
        *in_fixed_order("CuratedTransformer._create_backprops", pipe),
    ]


PARTS = [Part("spacy_curated_transformers.pipeline.transformer", _patches)]
