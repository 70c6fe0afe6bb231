"""Finds the blocks of layers that have a fused path for prediction."""

from typing import Any

from . import embedding, window_encoder
from .recognition import kind


def recognise(node: Any) -> embedding.Embedding | window_encoder.WindowEncoder | None:
    found = kind(node)
    if found == "chain":
        return embedding.recognise(node)
    return window_encoder.recognise(node) if found == "with_array" else None
