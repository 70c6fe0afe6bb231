"""The bytes of a *shim*, the part of a Thinc layer that holds another library's model.

They are a msgpack map with a config and that library's own file of weights.
"""

from functools import partial
from typing import Any

import numpy
import safetensors

from . import msgpack, safetensors_types, torch_legacy, torch_zip


def weights_key(message: Any) -> str | None:
    """Where the weights are, if this is a shim's map and it has any. TorchScript says "model"."""
    if isinstance(message, dict) and "config" in message:
        for key in ("state", "model"):
            if isinstance(message.get(key), (bytes, memoryview)) and message[key]:
                return key
    return None


def looks_like_one(data: memoryview) -> bool:
    return data[1:8] == b"\xa6config"


def weights_in(data: Any) -> bytes | None:
    message = _message(data)
    key = weights_key(message)
    return message[key] if key else None


def in_order(data: bytes, order: str, written_in: str | None = None) -> bytes:
    """The shim's bytes, with any PyTorch checkpoint in them turned to this byte order."""
    message = _message(data)
    key = weights_key(message)
    if key is None or not is_torch_zip(message[key]):
        return data
    converted = torch_zip.Checkpoint(message[key], written_in).in_order(order)
    return data if converted is message[key] else msgpack.pack({**message, key: converted})


def is_big_endian_script(data: bytes) -> bool:
    weights = weights_in(data) or b""
    return is_torch_zip(weights) and torch_zip.Checkpoint(weights).is_big_endian_script()


def arrays(weights: bytes) -> dict[str, Any]:
    """The state dict in a PyTorch checkpoint or in safetensors."""
    if not is_safetensors(weights):
        return torch_zip.Checkpoint(weights).arrays()
    try:
        entries = safetensors.deserialize(weights)
    except safetensors.SafetensorError as error:
        raise ValueError(f"the checkpoint is truncated or corrupt: {error}") from None
    return {
        name: safetensors_types.decode(each, partial(numpy.frombuffer, bytearray(each["data"])))
        for name, each in entries
    }


def _message(data: Any) -> Any:
    """None for the shims of other libraries, which need not be msgpack."""
    try:
        return msgpack.unpack(data, "a shim", decode_arrays=False)
    except ValueError:
        return None


def is_torch_zip(weights: bytes) -> bool:
    return weights.startswith(torch_zip.MAGIC) and b"/data.pkl" in weights


def is_safetensors(weights: bytes) -> bool:
    return weights[8:9] == b"{" and int.from_bytes(weights[:8], "little") < len(weights)


def is_little_by_definition(weights: bytes) -> bool:
    """safetensors, and what PyTorch wrote before 1.6."""
    return is_safetensors(weights) or torch_legacy.is_one(weights)
