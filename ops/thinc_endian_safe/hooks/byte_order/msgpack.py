"""srsly returns arrays in the writer's order, and spaCy reads a Doc's through a raw pointer."""

import functools
from typing import Any

from ...byteorder import IS_BIG_ENDIAN, to_native
from ...formats import msgpack
from ...patching.functions import unchanged
from ...patching.patches import Gate, Original, Patch, SetEntry, catalogue_entry, wrap_entry
from ..hook import Part
from ..specimens import are_native, numbers


def _decoding(module: Any, gate: Gate) -> Patch:
    """It runs for every map, such as two a document in a DocBin, so `wrap_entry` is too slow."""
    entries, key = catalogue_entry(module.msgpack_decoders, "numpy")
    original, convert = entries[key], gate(lambda _, array: to_native(array))

    @functools.wraps(original)
    def decode(obj: Any, chain: Any = None) -> Any:
        decoded = original(obj, chain)
        return decoded if decoded is obj or not patch.is_applied else convert(unchanged, decoded)

    patch = SetEntry(entries, key, decode)
    return patch


def _encode(original: Original, obj: Any, chain: Any = None) -> Any:
    encoded = original(obj, chain)
    return msgpack.array_to_little(encoded) if msgpack.is_array(encoded) else encoded


_encoding = wrap_entry(lambda module: catalogue_entry(module.msgpack_encoders, "numpy"), _encode)


def _encoded(array: Any) -> dict[bytes, Any]:
    return {b"nd": True, b"type": array.dtype.str, b"shape": (2, 2), b"data": array.tobytes()}


def _reads(module: Any) -> bool:
    return are_native(msgpack.unpack(msgpack.pack(_encoded(numbers())), "an array"))


def _writes(module: Any) -> bool:
    written = msgpack.unpack(msgpack.pack(numbers().astype("f")), "an array", decode_arrays=False)
    return all(written[key] == value for key, value in _encoded(numbers("little")).items())


SUMMARY = "arrays in msgpack, and so Doc bytes, cross"
PARTS = [Part("srsly.msgpack", [_decoding], "reading arrays from msgpack", _reads)]
if IS_BIG_ENDIAN:
    PARTS.append(Part("srsly.msgpack", [_encoding], "writing arrays to msgpack", _writes))
