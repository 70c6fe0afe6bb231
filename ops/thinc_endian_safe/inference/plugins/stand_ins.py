"""What the plug-ins get, in place of what they import from PyTorch, where it is not installed."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, BinaryIO, NoReturn

import numpy
import safetensors.numpy
from thinc.model import Model
from thinc.shims import Shim

from ...byteorder import to_little
from ...errors import Unsupported
from ...formats import in_place, msgpack, shims, torch_zip
from ...patching.functions import unchanged
from ...patching.substitution import Substitutes
from ..transformer import families
from . import forward
from .weights import ArrayModule, arrays_of


class ArrayShim(Shim):
    """Reads and writes the bytes of Thinc's PyTorchShim."""

    cfg: Any

    def __init__(self, model: Any, config: Any = None, *for_pytorch: Any, **more: Any) -> None:
        super().__init__(model, config)

    def to_bytes(self) -> bytes:
        state = torch_zip.write(arrays_of(self._model, self._model.shapes))
        return msgpack.pack({"config": self.cfg, "state": state})

    def from_bytes(self, data: bytes) -> "ArrayShim":
        message = in_place.unpack(data, "the transformer", lambda it: it[:4] == torch_zip.MAGIC)
        key = shims.weights_key(message)
        if key == "model":
            _refuse("a transformer that was saved as TorchScript")
        if key is None:
            raise ValueError("the transformer is truncated or corrupt: it holds no weights")
        self._model.load_state_dict(torch_zip.Checkpoint(message["state"]).arrays())
        self.cfg = message["config"]
        return self

    def finish_update(self, optimizer: Any) -> None:
        module = self._model
        for name, gradient in list(getattr(module, "gradients", {}).items()):
            weights = module.arrays[name].copy()
            module.arrays[name], _ = optimizer((self.id, name), weights, gradient)
            module.gradients[name] = numpy.zeros_like(gradient)

    def to_device(self, device_type: str, device_id: int) -> None:
        if device_type != "cpu":
            _refuse("a transformer on a GPU")


def _refuse(what: str, *args: Any, **kwargs: Any) -> NoReturn:
    missing = "curated-transformers" if find_spec("torch") else "PyTorch"
    raise Unsupported(f"{what} needs {missing}, which is not installed")


def _refusing(what: str) -> Callable[..., NoReturn]:
    return partial(_refuse, what)


_CONVERSIONS = {"torch2xp": unchanged, "xp2torch": unchanged}


def _curated_encoder(family: str, config: dict[str, Any]) -> ArrayModule:
    architecture = families.curated(family, **config)
    return ArrayModule(
        architecture.shapes(),
        architecture=architecture,
        max_seq_len=config["model_max_length"],
        padding_idx=config["padding_idx"],
    )


def _scalar_weight(*, num_layers: int, dropout_prob: float) -> ArrayModule:
    module = ArrayModule({"layer_weights": (num_layers,), "scale": (1,)}, dropout_prob=dropout_prob)
    module.load_state_dict({"layer_weights": numpy.zeros(num_layers), "scale": numpy.ones(1)})
    return module


def _layer(module: Any, convert_inputs: Any, convert_outputs: Any, **for_pytorch: Any) -> Model:
    attrs = {"convert_inputs": convert_inputs, "convert_outputs": convert_outputs}
    dims = {"nI": None, "nO": None}
    return Model("pytorch", forward, attrs=attrs, dims=dims, shims=[ArrayShim(module)])


def for_curated() -> Substitutes:
    models, loader = "curated_transformers.models", _refusing("loading a pretrained checkpoint")
    encoders = {
        f"{models}.{family.lower()}": {
            f"{family}Config": dict,
            f"{family}Encoder": partial(_curated_encoder, family),
        }
        for family in families.CURATED
    }
    return {
        **encoders,
        f"{models}.curated_transformer": {"CuratedEncoderT": Any, "CuratedTransformer": unchanged},
        f"{models}.hf_util": {
            "convert_pretrained_model_for_encoder": loader,
            "convert_hf_pretrained_model_parameters": loader,
        },
        f"{models}.output": {"PyTorchTransformerOutput": Any},
        f"{models}.scalar_weight": {"ScalarWeight": _scalar_weight},
        "torch": {"Tensor": numpy.ndarray},
        "thinc.api": {
            "PyTorchWrapper_v2": _layer,
            "TorchScriptWrapper_v1": _refusing("TorchScript"),
            "get_torch_default_device": loader,
            **_CONVERSIONS,
        },
        "thinc.util": _CONVERSIONS,
        "thinc.layers.pytorchwrapper": {"PyTorchWrapper_v2": _layer},
        "thinc.shims.pytorch_grad_scaler": {"PyTorchGradScaler": dict},
    }


class AutoModel:
    from_pretrained = _refusing("starting from a pretrained Hugging Face model")

    @staticmethod
    def from_config(config: Any, **for_pytorch: Any) -> ArrayModule:
        return ArrayModule(families.hugging_face(config).shapes(), config=config)


def _load(file: BinaryIO, **for_pytorch: Any) -> dict[str, Any]:
    return shims.arrays(file.read())


def _save(arrays: Mapping[str, Any], file: BinaryIO) -> None:
    file.write(torch_zip.write(arrays))


def _save_safetensors(arrays: Mapping[str, Any]) -> bytes:
    return safetensors.numpy.save({name: to_little(array) for name, array in arrays.items()})


def for_hugging_face() -> Substitutes:
    from transformers.utils.generic import ModelOutput

    cuda = SimpleNamespace(is_available=lambda: False)
    return {
        "torch": {"Tensor": numpy.ndarray, "load": _load, "save": _save, "cuda": cuda},
        "safetensors.torch": {"load": shims.arrays, "save": _save_safetensors},
        "transformers": {"AutoModel": AutoModel},
        "transformers.modeling_outputs": {"BaseModelOutput": ModelOutput},
        "thinc.api": {
            "PyTorchShim": ArrayShim,
            "PyTorchGradScaler": dict,
            "get_torch_default_device": lambda: None,
            **_CONVERSIONS,
        },
        "thinc.layers.pytorchwrapper": {"forward": forward},
    }
