"""srsly returns arrays in the writer's order, and spaCy reads a Doc's through a raw pointer."""

import sys
from collections.abc import Callable
from typing import Any

from ...byteorder import to_native
from ...formats import msgpack
from ...patching.patches import Patch, catalogue_entry, wrap_entry
from ..hook import BYTE_ORDER, Hook, Part


def _decode(original: Callable[..., Any], obj: Any, chain: Any = None) -> Any:
    return to_native(original(obj, chain))


def _encode(original: Callable[..., Any], obj: Any, chain: Any = None) -> Any:
    encoded = original(obj, chain)
    return msgpack.array_to_little(encoded) if msgpack.is_array(encoded) else encoded


def _patches(module: Any) -> list[Patch]:
    patches = [wrap_entry(*catalogue_entry(module.msgpack_decoders, "numpy"), _decode)]
    if sys.byteorder == "big":
        patches.append(wrap_entry(*catalogue_entry(module.msgpack_encoders, "numpy"), _encode))
    return patches


HOOK = Hook(
    "msgpack",
    BYTE_ORDER,
    "arrays in msgpack, and so Doc bytes, cross",
    [Part("srsly.msgpack", _patches, {"srsly/msgpack/_msgpack_numpy.py": "encode_numpy"})],
)
