"""A layer's weights, whether a PyTorch module holds them or, without PyTorch, an `ArrayModule`."""

from collections.abc import Mapping
from typing import Any

import numpy

from ...byteorder import to_native
from ...errors import Unsupported
from ...formats import shims, torch_zip
from ..transformer.architecture import Architecture, Shapes, mismatch


class ArrayModule:
    """As much of a PyTorch module as the plug-ins need to load and save one."""

    device = None

    def __init__(self, shapes: Shapes, **attributes: Any) -> None:
        self.shapes = shapes
        self.arrays: dict[str, Any] = {}
        self.gradients: dict[str, Any] = {}
        vars(self).update(attributes)

    def state_dict(self) -> dict[str, Any]:
        """Before loading, spacy-transformers asks for it to learn the names."""
        return self.arrays or dict.fromkeys(self.shapes)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        _check(self.shapes, {name: array.shape for name, array in state.items()})
        self.arrays = {
            name: numpy.require(array, "f" if name in self.shapes else None, ["C", "A"])
            for name, array in state.items()
        }

    def to(self, device: Any) -> "ArrayModule":
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        arrays = {name: to_native(array) for name, array in state["arrays"].items()}
        vars(self).update(state, arrays=arrays)


def arrays_of(module: Any, expected: Shapes) -> Mapping[str, Any]:
    """The weights themselves and not copies, so that fine-tuning is seen."""
    if isinstance(module, ArrayModule):
        if not module.arrays:
            raise Unsupported(
                "this transformer has no weights, and making a new one needs PyTorch. Load a "
                "trained pipeline, or name one as the component's source."
            )
        return module.arrays
    tensors = dict(module.named_parameters())
    if problem := mismatch(expected, {name: tuple(each.shape) for name, each in tensors.items()}):
        raise Unsupported(f"a transformer with other weights than usual needs PyTorch: {problem}")
    for name, tensor in tensors.items():
        if (str(tensor.dtype), tensor.device.type) != ("torch.float32", "cpu"):
            raise Unsupported(f"{name} needs PyTorch: it is {tensor.dtype} on {tensor.device}")
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def by_stage(module: Any, architecture: Architecture) -> dict[str, dict[str, Any]]:
    arrays = arrays_of(module, architecture.shapes())
    stages = architecture.stages().items()
    return {stage: {name: arrays[name] for name in names} for stage, names in stages}


def load(shim: Any, data: bytes) -> None:
    """`shim.from_bytes(data)`, but a failure leaves the shim as it was."""
    # PyTorch copies the weights that fit before it reports those that do not. spacy-transformers
    # loads into a new module, so there the old one only has to be put back.
    if type(shim).__name__ == "PyTorchShim" and (found := _saved_shapes(data)):
        state = shim._model.state_dict()
        _check({name: tuple(tensor.shape) for name, tensor in state.items()}, found)
    before = dict(vars(shim))
    try:
        shim.from_bytes(data)
    except BaseException:
        vars(shim).update(before)
        raise


def _saved_shapes(data: bytes) -> Shapes | None:
    try:
        return torch_zip.Checkpoint(shims.weights_in(data) or b"").shapes()
    except ValueError:  # PyTorch reads more than we do, such as quantised weights.
        return None


def _check(expected: Shapes, found: Shapes) -> None:
    if problem := mismatch(expected, found):
        raise ValueError(f"the saved weights do not fit the transformer's config: {problem}")


def refuse_fine_tuning(*gradient: Any) -> Any:
    raise Unsupported(
        "fine-tuning a transformer needs PyTorch. To train other components on top of it, freeze "
        "it. A curated_transformer has a `frozen` setting, which the callback "
        "gradual_transformer_unfreezing can set for a sourced one. For spacy-transformers, "
        "list it in both `frozen_components` and `annotating_components`."
    )
