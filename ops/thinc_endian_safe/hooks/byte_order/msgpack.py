"""srsly returns arrays in the writer's order, and spaCy reads a Doc's through a raw pointer."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from ...byteorder import to_native
from ...formats import msgpack
from ...patching.patches import Patch, SetEntry, catalogue_entry, wrap_entry
from ..hook import BYTE_ORDER, Hook, Part


def _decoding_natively(entries: Any, key: Any) -> Patch:
    """It runs for every map, such as two a document in a DocBin, so `wrap_entry` is too slow."""
    original = entries[key]

    @functools.wraps(original)
    def decode(obj: Any, chain: Any = None) -> Any:
        decoded = original(obj, chain)
        return decoded if decoded is obj or not patch.is_applied else to_native(decoded)

    patch = SetEntry(entries, key, decode)
    return patch


def _encode(original: Callable[..., Any], obj: Any, chain: Any = None) -> Any:
    encoded = original(obj, chain)
    return msgpack.array_to_little(encoded) if msgpack.is_array(encoded) else encoded


def _patches(module: Any) -> list[Patch]:
    patches = [_decoding_natively(*catalogue_entry(module.msgpack_decoders, "numpy"))]
    if sys.byteorder == "big":
        patches.append(wrap_entry(*catalogue_entry(module.msgpack_encoders, "numpy"), _encode))
    return patches


HOOK = Hook(
    "msgpack",
    BYTE_ORDER,
    "arrays in msgpack, and so Doc bytes, cross",
    [Part("srsly.msgpack", _patches, {"srsly/msgpack/_msgpack_numpy.py": "encode_numpy"})],
)
