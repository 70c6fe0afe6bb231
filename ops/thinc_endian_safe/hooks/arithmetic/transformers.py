"""PyTorch's bits depend on the CPU and the batch, so transformers predict on our kernels."""

import warnings
from collections.abc import Callable
from typing import Any

from ... import backend
from ...inference import plugins
from ...patching.functions import Redirect, defined_in
from ...patching.patches import Patch, SetAttribute, wrap
from ..hook import ARITHMETIC, Hook, Part
from .reductions import in_fixed_order


def _forward(original: Callable[..., Any], model: Any, X: Any, is_train: bool) -> Any:
    is_ours = not is_train and isinstance(model.ops, backend.EndianSafeOps)
    if is_ours and (runner := plugins.runner_of(model)):
        from ...inference.transformer.architecture import Unsupported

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


def _from_bytes(original: Callable[..., Any], model: Any, bytes_data: bytes) -> Any:
    """Thinc would copy the transformer's weights out of the file only to pass them on."""
    if not any(node.shims and plugins.runner_of(node) for node in model.walk()):
        return original(model, bytes_data)
    from ...formats import lending, shims

    return model.from_dict(lending.unpack(bytes_data, "the model", shims.looks_like_one))


def _from_dict(original: Callable[..., Any], model: Any, msg: Any) -> Any:
    """The transformer loads first, so that if its weights do not fit, nothing has changed."""
    saved = list(msg.get("shims", ()))
    if not any(saved) or len(nodes := list(model.walk())) != len(saved):
        return original(model, msg)
    for index, node in enumerate(nodes):
        if len(saved[index]) == 1 and plugins.runner_of(node):
            from ...inference.plugins import weights

            weights.load(node.shims[0], saved[index][0])
            saved[index] = []
    return original(model, {**msg, "shims": saved})


def _loading_patches(module: Any) -> list[Patch]:
    return [
        Redirect(defined_in(module, "Model.from_bytes"), _from_bytes),
        wrap(module.Model, "from_dict", _from_dict),
    ]


def _float_of_one_item(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _training_patches(pipe: Any) -> list[Patch]:
    return [
        # It calls `float` on an array of one item, which NumPy 2.4 refuses.
        SetAttribute(pipe, "float", _float_of_one_item),
        *in_fixed_order("CuratedTransformer._create_backprops", pipe),
    ]


def _guard(module: str, definitions: str) -> Part:
    return Part(module, relies_on={module.replace(".", "/") + ".py": definitions})


_CURATED, _MODELS = "spacy_curated_transformers", "curated_transformers.models"

HOOK = Hook(
    "transformers",
    ARITHMETIC,
    "transformers predict on the backend",
    [
        Part(
            "thinc.layers.pytorchwrapper",
            lambda layer: [Redirect(defined_in(layer, "forward"), _forward)],
            {"thinc/layers/pytorchwrapper.py": "forward"},
        ),
        Part("thinc.model", _loading_patches, {"thinc/model.py": "Model.from_bytes"}),
        Part(f"{_CURATED}.pipeline.transformer", _training_patches),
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
    ],
)
