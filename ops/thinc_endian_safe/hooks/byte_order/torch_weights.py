"""PyTorch before 2.1 reads and writes its checkpoints in the host's order, and does not say so."""

import sys
from collections.abc import Iterator
from typing import Any

from ...backend.samples import wave
from ...byteorder import IS_BIG_ENDIAN, PREFIX
from ...errors import ByteOrderError
from ...formats import msgpack, shims, torch_zip
from ...patching.patches import Original, Wrapper, wrap
from ..hook import Part, Reader

_KNOWN_SIZE = 64  # Enough numbers to tell their order by.


def _from_bytes(original: Original, shim: Any, bytes_data: bytes) -> Any:
    if "torch" not in sys.modules:  # Our own reader takes either order, and needs no copy.
        return original(shim, bytes_data)
    try:
        bytes_data = shims.in_order(bytes_data, sys.byteorder)
    except ValueError as error:
        # On x86, what we cannot read is PyTorch's to read or to refuse, as it is on stock.
        if sys.byteorder == "big" or isinstance(error, ByteOrderError):
            raise
    return original(shim, bytes_data)


def _is_big(shim: Any, bytes_data: bytes) -> bool:
    return shims.in_order(bytes_data, "little") != bytes_data


def _to_bytes(original: Original, shim: Any) -> bytes:
    return shims.in_order(original(shim), "little", written_in=sys.byteorder)


def _script_from_bytes(original: Original, shim: Any, bytes_data: bytes) -> Any:
    if sys.byteorder == "big" and "torch" in sys.modules:
        reads_big_endian = sys.modules["torch"].__version__.startswith(("1.", "2.0."))
        if shims.is_big_endian_script(bytes_data) != reads_big_endian:
            raise ByteOrderError(torch_zip.SCRIPT_CANNOT_CROSS)
    return _from_bytes(original, shim, bytes_data)


def _script_to_bytes(original: Original, shim: Any) -> bytes:
    data = original(shim)
    # Such a model is of use on this kind of host alone, where it loads as it is.
    return data if shims.is_big_endian_script(data) else _to_bytes(lambda shim: data, shim)


def _has_torch() -> bool:
    return sys.modules["thinc.compat"].has_torch


def _known_shim(module: Any) -> tuple[Any, Any]:
    """A layer's shim, and the tensor that it holds."""
    torch = sys.modules["thinc.compat"].torch
    (layer := torch.nn.Module()).register_buffer("known", torch.zeros(_KNOWN_SIZE))
    return module.PyTorchShim(layer, device=torch.device("cpu")), layer.known


def _reads(module: Any) -> bool:
    """In both orders, because a checkpoint from before PyTorch 2.1 does not record its own."""
    for order in PREFIX:
        shim, known = _known_shim(module)
        state = torch_zip.write({"known": wave(_KNOWN_SIZE)}, order, record_order=False)
        shim.from_bytes(msgpack.pack({"config": {}, "state": state}))
        if known.tolist() != wave(_KNOWN_SIZE).tolist():
            return False
    return True


def _writes(module: Any) -> bool:
    shim, known = _known_shim(module)
    known += known.new_tensor(wave(_KNOWN_SIZE).tolist())
    written = torch_zip.Checkpoint(shims.weights_in(shim.to_bytes()))
    return written.order() == "little" and (written.arrays()["known"] == wave(_KNOWN_SIZE)).all()


def _parts(
    module: str, shim: str, read: Wrapper, write: Wrapper, reads: Any = None, writes: Any = None
) -> Iterator[Part]:
    plan = wrap(f"{shim}.from_bytes", Reader(read, _is_big))
    yield Part(module, [plan], f"loading a {shim}", reads, _has_torch)
    if IS_BIG_ENDIAN:
        plan = wrap(f"{shim}.to_bytes", write)
        yield Part(module, [plan], f"saving a {shim}", writes, _has_torch)


SUMMARY = "the weights of PyTorch layers cross"
PARTS = [
    *_parts("thinc.shims.pytorch", "PyTorchShim", _from_bytes, _to_bytes, _reads, _writes),
    # To ask these two would take PyTorch's compiler, or a tokenizer and a folder to write in.
    *_parts("thinc.shims.torchscript", "TorchScriptShim", _script_from_bytes, _script_to_bytes),
    *_parts("spacy_transformers.layers.hf_shim", "HFShim", _from_bytes, _to_bytes),
]
