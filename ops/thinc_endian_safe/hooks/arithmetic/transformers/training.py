"""Lets listeners train on a curated transformer, with the same sums on every host."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from ....backend.samples import wave
from ....patching.patches import Gate, Patch, SetAttribute
from ... import specimens
from ..layer_sums import sums_of


def _float_of_one_item(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _mend_float(pipe: Any, gate: Gate) -> Patch:
    """It calls `float` on an array of one item, which NumPy 2.4 refuses."""
    return SetAttribute(pipe, "float", _float_of_one_item)


def _loss() -> None:
    from spacy_curated_transformers.pipeline.transformer import CuratedTransformer

    outputs = SimpleNamespace(all_outputs=[[SimpleNamespace(dataXd=wave(1, 1), lengths=wave(1))]])
    pipe = SimpleNamespace(model=specimens.predicting(outputs), name="a", frozen=True)
    CuratedTransformer._create_backprops(pipe, [], {"a": 0.0})[-1]([], ())


_SUMS = sums_of("spacy_curated_transformers.pipeline.transformer", _loss)
PARTS = [replace(_SUMS, plans=[_mend_float, *_SUMS.plans])]
