"""srsly returns arrays in the writer's order, and spaCy reads a Doc's through a raw pointer."""

import sys
from typing import Any

from srsly.msgpack import msgpack_decoders, msgpack_encoders

from ...byteorder import to_native
from ...formats import msgpack
from ...patching.patches import Patch, register


def patches() -> list[Patch]:
    stock_decode = msgpack_decoders.get_all()["numpy"]
    stock_encode = msgpack_encoders.get_all()["numpy"]

    def decode(obj: Any, chain: Any = None) -> Any:
        return to_native(stock_decode(obj, chain))

    def encode(obj: Any, chain: Any = None) -> Any:
        encoded = stock_encode(obj, chain)
        return msgpack.array_to_little(encoded) if msgpack.is_array(encoded) else encoded

    reading = [register(msgpack_decoders, "numpy", decode)]
    writing = [register(msgpack_encoders, "numpy", encode)]
    return reading + writing if sys.byteorder == "big" else reading
