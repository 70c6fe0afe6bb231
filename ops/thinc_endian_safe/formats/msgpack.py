"""msgpack as srsly writes it. An array is a map that records its dtype, byte order included."""

from typing import Any

import numpy
from srsly import msgpack

from ..byteorder import to_little


def unpack(data: Any, what: str) -> Any:
    """As `srsly.msgpack_loads`, but every failure is a ValueError that names `what`."""
    try:
        return msgpack.unpackb(data, raw=False)
    except Exception as error:  # The decoders of arrays can raise almost anything.
        cause = str(error) or type(error).__name__
        raise ValueError(f"{what} is truncated or corrupt: {cause}") from error


def is_array(value: Any) -> bool:
    """Whether this is the map that stands for a NumPy array or scalar."""
    return isinstance(value, dict) and b"nd" in value and b"type" in value and b"data" in value


def array_to_little(encoded: dict[bytes, Any]) -> dict[bytes, Any]:
    """The map that a little-endian host writes for the same array or scalar."""
    structured = encoded.get(b"kind") == b"V"
    fields = encoded[b"type"]
    dtype = numpy.dtype([tuple(field) for field in fields] if structured else fields)
    if dtype == dtype.newbyteorder("<"):
        return encoded
    little = to_little(numpy.frombuffer(encoded[b"data"], dtype))
    return {
        **encoded,
        b"type": little.dtype.descr if structured else little.dtype.str,
        b"data": little.view("uint8").data,
    }
