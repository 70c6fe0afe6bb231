"""PyTorch before 2.1 reads and writes its checkpoints in the host's order, and does not say so."""

import sys
from collections.abc import Callable
from typing import Any

from ...errors import ByteOrderError
from ...patching.patches import Patch, wrap
from ..hook import BYTE_ORDER, Hook, Part


def _from_bytes(original: Callable[..., Any], shim: Any, bytes_data: bytes) -> Any:
    from ...formats import shims  # Few programs need it.

    if "torch" not in sys.modules:  # Our own reader takes either order, and needs no copy.
        return original(shim, bytes_data)
    try:
        bytes_data = shims.in_order(bytes_data, sys.byteorder)
    except ValueError as error:
        # On x86, what we cannot read is PyTorch's to read or to refuse, as it is on stock.
        if sys.byteorder == "big" or isinstance(error, ByteOrderError):
            raise
    return original(shim, bytes_data)


def _to_bytes(original: Callable[..., Any], shim: Any) -> bytes:
    from ...formats import shims

    return shims.in_order(original(shim), "little", written_in=sys.byteorder)


def _pickles_scripts_big_endian() -> bool:
    return sys.byteorder == "big" and sys.modules["torch"].__version__.startswith(("1.", "2.0."))


def _script_from_bytes(original: Callable[..., Any], shim: Any, bytes_data: bytes) -> Any:
    from ...formats import shims, torch_zip

    may_differ = sys.byteorder == "big" and "torch" in sys.modules
    if may_differ and shims.is_big_endian_script(bytes_data) != _pickles_scripts_big_endian():
        raise ByteOrderError(torch_zip.SCRIPT_CANNOT_CROSS)
    return _from_bytes(original, shim, bytes_data)


def _script_to_bytes(original: Callable[..., Any], shim: Any) -> bytes:
    from ...formats import shims

    data = original(shim)
    # Such a model is of use on this kind of host alone, where it loads as it is.
    return data if shims.is_big_endian_script(data) else _to_bytes(lambda shim: data, shim)


def _part(
    module_name: str,
    shim: str,
    read: Callable[..., Any] = _from_bytes,
    write: Callable[..., bytes] = _to_bytes,
) -> Part:
    def patches(module: Any) -> list[Patch]:
        reading = [wrap(getattr(module, shim), "from_bytes", read)]
        if sys.byteorder == "little":
            return reading
        return [*reading, wrap(getattr(module, shim), "to_bytes", write)]

    return Part(module_name, patches)


HOOK = Hook(
    "torch_weights",
    BYTE_ORDER,
    "the weights of PyTorch layers cross",
    [
        _part("thinc.shims.pytorch", "PyTorchShim"),
        _part("thinc.shims.torchscript", "TorchScriptShim", _script_from_bytes, _script_to_bytes),
        _part("spacy_transformers.layers.hf_shim", "HFShim"),
    ],
)
