"""msgpack as srsly writes it. An array is a map that records its dtype, byte order included."""

import operator
from collections.abc import Callable
from typing import Any

import numpy

from ..byteorder import to_little
from . import msgpack_tags


class TooManyObjectsError(ValueError):
    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"{what} unpacks to more than the limit of {limit:,} objects")


def unpack(data: Any, what: str, *, decode_arrays: bool = True, **options: Any) -> Any:
    """As `srsly.msgpack_loads`, but every failure is a ValueError that names `what`."""
    from srsly import msgpack  # Not above: the hooks import this module while srsly loads.

    # With a hook of our own srsly leaves out its decoders. Tuples can be the keys of a map.
    if not decode_arrays:
        options.update(object_pairs_hook=dict, use_list=False)
    try:
        # An old srsly would reserve gigabytes for a damaged length, and never free them.
        return msgpack.unpackb(data, raw=False, max_array_len=len(data), **options)
    except Exception as error:  # The decoders of arrays can raise almost anything.
        cause = str(error) or type(error).__name__
        raise ValueError(f"{what} is truncated or corrupt: {cause}") from error


def limit_objects(data: Any, what: str, limit: int, *, nested: bool = False) -> None:
    """For decompressed data, in which one byte can become an object of sixty.

    Each key, value and item counts, and with `nested` those of the messages within bytes.
    """
    # Each object takes a byte at least, so most data needs no look.
    if len(data) > limit and _count(memoryview(data), limit, nested) > limit:
        raise TooManyObjectsError(what, limit)


def _count(data: memoryview, limit: int, nested: bool) -> int:
    """The objects that the headers announce, until they pass `limit`. Faults are left for later."""
    announced, inner = 1, 0
    for seen, (kind, _, start, length) in enumerate(msgpack_tags.walk(data)):
        if seen == announced or announced + inner > limit:
            break
        if kind in msgpack_tags.CONTAINERS:
            items = length * (2 if kind == msgpack_tags.MAP else 1)
            if items > len(data):  # The unpacker stops here too.
                break
            announced += items
        elif nested and kind == msgpack_tags.BYTES:
            field = data[start : start + length]
            if starts_like_a_container(field):
                inner += _count(field, limit - announced - inner, nested)
    return announced + inner


def is_array(value: Any) -> bool:
    """Whether this is the map that stands for a NumPy array or scalar."""
    return isinstance(value, dict) and b"nd" in value and b"type" in value and b"data" in value


def dtype_of(encoded: dict[bytes, Any]) -> Any:
    fields = encoded[b"type"]
    try:
        return numpy.dtype(list(map(tuple, fields)) if encoded.get(b"kind") == b"V" else fields)
    except (TypeError, ValueError, SyntaxError):
        raise ValueError(f"an array is corrupt: its type is {fields!r}") from None


def starts_like_a_container(data: bytes | memoryview) -> bool:
    return msgpack_tags.first_kind(data) in msgpack_tags.CONTAINERS


def map_maps(value: Any, convert: Callable[[dict[Any, Any]], Any]) -> Any:
    """Apply `convert` to every map, inside out, in a message whose arrays are not decoded.

    spaCy nests messages as bytes within messages, so those are entered too. Whatever
    `convert` leaves alone comes back as the same object.
    """
    if isinstance(value, bytes) and starts_like_a_container(value):
        try:
            inner = unpack(value, "a field", decode_arrays=False)
        except ValueError:
            return value
        mapped = map_maps(inner, convert)
        return value if mapped is inner else pack(mapped)
    if isinstance(value, (list, tuple)):
        items = [map_maps(item, convert) for item in value]
        return value if all(map(operator.is_, items, value)) else items
    if not isinstance(value, dict):
        return value
    if not is_array(value):
        # Each span group of a Doc is a message that is stored as a key.
        keys = [map_maps(key, convert) if isinstance(key, bytes) else key for key in value]
        values = list(value.values())
        items = map_maps(values, convert)
        if items is not values or any(map(operator.is_not, keys, value)):
            value = dict(zip(keys, items))
    return convert(value)


def pack(message: Any) -> bytes:
    from srsly import msgpack

    return msgpack.packb(message, use_bin_type=True)


def array_to_little(encoded: dict[bytes, Any]) -> dict[bytes, Any]:
    """The map that a little-endian host writes for the same array or scalar."""
    dtype = dtype_of(encoded)
    if dtype == dtype.newbyteorder("<"):
        return encoded
    little = to_little(numpy.frombuffer(encoded[b"data"], dtype))
    return {
        **encoded,
        b"type": little.dtype.descr if dtype.names else little.dtype.str,
        b"data": little.view("uint8").data,
    }
