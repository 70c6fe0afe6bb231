"""The PyTorch layers of spaCy's two transformer plug-ins, run on our kernels.

Each has a module here with the same three functions:

- `forward(model, X, is_train)` is the layer's. It raises `Unsupported` before it does any work.
- `stages(model)` names the steps inside the layer, and gives the weights of each.
- `traced(model, predict)` gives what `predict()` returns, and the output of each step.
"""

from importlib import import_module
from typing import Any

# To Thinc they are all one kind of layer. The function that converts its output tells them apart.
_BY_CONVERTER = {
    "spacy_curated_transformers.models.architectures": "curated_encoder",
    "spacy_curated_transformers.models.scalar_weight": "curated_mixer",
    "spacy_transformers.layers.transformer_model": "hugging_face",
}


def runner_of(model: Any) -> Any:
    """The module for this Thinc layer, or None if it is not one of the plug-ins'."""
    home = getattr(model.attrs.get("convert_outputs"), "__module__", "")
    return import_module(f".{_BY_CONVERTER[home]}", __name__) if home in _BY_CONVERTER else None


def forward(model: Any, X: Any, is_train: bool) -> Any:
    """Where there is no PyTorch, this is the layers' own function."""
    return runner_of(model).forward(model, X, is_train)
