"""One trainable array, whether Thinc holds it, PyTorch, or our stand-in for a PyTorch module."""

from typing import Any

import numpy

from ..inference.plugins.weights import ArrayModule
from .plan import put

# Tables of 0, 1, 2 and so on, which only some releases of Hugging Face's library keep.
_NOT_WEIGHTS = (".position_ids", ".token_type_ids")


class Parameter:
    is_placeholder = False

    def __init__(self, layer: Any, name: str) -> None:
        self.layer, self.name = layer, name

    @property
    def value(self) -> Any:
        return self.layer.maybe_get_param(self.name)

    @property
    def gradient(self) -> Any:
        return self.layer.maybe_get_grad(self.name)

    @property
    def optimizer_key(self) -> tuple[int, str]:
        return (self.layer.shims[0] if self.layer.shims else self.layer).id, self.name

    def replace(self, value: Any) -> None:
        self._set(value)
        # A pending gradient belongs to the weights that are being replaced.
        if self.gradient is not None:
            self.set_gradient(self.layer.ops.alloc(value.shape, dtype=value.dtype))

    def set_gradient(self, gradient: Any) -> None:
        put(self.layer._params._grads, self.optimizer_key, gradient)

    def _set(self, value: Any) -> None:
        self.layer.set_param(self.name, self.layer.ops.asarray(value))


class _InArrayModule(Parameter):
    def __init__(self, layer: Any, name: str, module: ArrayModule) -> None:
        super().__init__(layer, name)
        self._module, self.is_placeholder = module, name not in module.arrays

    @property
    def value(self) -> Any:
        if self.is_placeholder:  # Its shape is known, so it can be loaded.
            return numpy.broadcast_to(numpy.float32(0), self._module.shapes[self.name])
        return self._module.arrays[self.name]

    @property
    def gradient(self) -> Any:
        return self._module.gradients.get(self.name)

    def set_gradient(self, gradient: Any) -> None:
        put(self._module.gradients, self.name, gradient)

    def _set(self, value: Any) -> None:
        self._module.arrays[self.name] = numpy.require(value, "f", ["C", "A"])


class _InPyTorch(Parameter):
    def __init__(self, layer: Any, name: str, tensor: Any) -> None:
        super().__init__(layer, name)
        self._tensor = tensor

    @property
    def value(self) -> Any:
        return _as_array(self._tensor)

    @property
    def gradient(self) -> Any:
        return None if self._tensor.grad is None else _as_array(self._tensor.grad)

    def set_gradient(self, gradient: Any) -> None:
        self._tensor.grad = None if gradient is None else self._tensor.new_tensor(gradient)

    def _set(self, value: Any) -> None:
        self._tensor.detach().copy_(self._tensor.new_tensor(value))


def of(path: str, layer: Any) -> list[Parameter]:
    if not layer.shims:
        return [Parameter(layer, name) for name in layer.param_names]
    module = layer.shims[0]._model
    if module is None:
        raise ValueError(f"the transformer at {path} has no model yet: load the pipeline first")
    if isinstance(module, ArrayModule):
        return [_InArrayModule(layer, name, module) for name in module.shapes]
    return [
        _InPyTorch(layer, name, tensor)
        for name, tensor in module.state_dict(keep_vars=True).items()
        if not name.endswith(_NOT_WEIGHTS)
    ]


def _as_array(tensor: Any) -> Any:
    is_small_float = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if is_small_float else tensor).detach().cpu().numpy()
