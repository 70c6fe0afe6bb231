"""Sends the plug-ins' predictions to our kernels, and names the logic that those replace."""

import warnings
from collections.abc import Callable
from typing import Any

from .... import backend
from ....inference import plugins
from ....patching.functions import Redirect, defined_in
from ...hook import Part


def _forward(original: Callable[..., Any], model: Any, X: Any, is_train: bool) -> Any:
    is_ours = not is_train and isinstance(model.ops, backend.EndianSafeOps)
    if is_ours and (runner := plugins.runner_of(model)):
        from ....inference.transformer.architecture import Unsupported

        try:
            return runner.forward(model, X, is_train)
        except Unsupported as reason:
            warnings.warn(
                f"thinc-endian-safe leaves a transformer to PyTorch, so its bits can differ "
                f"between hosts: {reason}",
                RuntimeWarning,
                stacklevel=1,
            )
    return original(model, X, is_train)


def _guard(module: str, definitions: str) -> Part:
    return Part(module, relies_on={module.replace(".", "/") + ".py": definitions})


_CURATED, _MODELS = "spacy_curated_transformers", "curated_transformers.models"

PARTS = [
    Part(
        "thinc.layers.pytorchwrapper",
        lambda layer: [Redirect(defined_in(layer, "forward"), _forward)],
        {"thinc/layers/pytorchwrapper.py": "forward"},
    ),
    _guard(f"{_CURATED}.models.architectures", "_convert_inputs _convert_outputs"),
    _guard(f"{_CURATED}.models.scalar_weight", "_convert_inputs _convert_outputs"),
    _guard(f"{_MODELS}.activations", "GeluNew"),
    _guard(f"{_MODELS}.attention", "AttentionMask ScaledDotProductAttention"),
    _guard(f"{_MODELS}.albert.encoder", "AlbertEncoder.forward"),
    _guard(f"{_MODELS}.bert.embeddings", "BertEmbeddings"),
    _guard(f"{_MODELS}.bert.encoder", "BertEncoder"),
    _guard(f"{_MODELS}.bert.layer", "BertSelfAttention BertFeedForward BertEncoderLayer"),
    _guard(f"{_MODELS}.roberta.embeddings", "RobertaEmbeddings"),
    _guard(f"{_MODELS}.roberta.encoder", "RobertaEncoder"),
    _guard(f"{_MODELS}.scalar_weight", "ScalarWeight"),
    _guard(
        "spacy_transformers.layers.transformer_model",
        "_convert_transformer_inputs _convert_transformer_outputs",
    ),
]
