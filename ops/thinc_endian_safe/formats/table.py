"""`Table.to_bytes`: a msgpack map of a name, the items, and a Bloom filter of the keys."""

from typing import Any

from . import bloom, msgpack


def read(data: bytes) -> tuple[dict[str, Any], str]:
    """The checked message, and its filter's order. Raises ValueError or ByteOrderError."""
    message = msgpack.unpack(data, "the lookup table")
    if not (isinstance(message, dict) and {"name", "bloom"} <= set(message)):
        raise ValueError("this is not a lookup table: it has no name or no Bloom filter")
    items = message.get("dict", {})
    if not (isinstance(items, dict) and all(map(_is_key, items))):
        raise ValueError("the lookup table is corrupt: its keys are not strings or hashes")
    return message, bloom.order_of(message["bloom"])


def is_table(message: dict[Any, Any]) -> bool:
    return {"name", "dict", "bloom"} == set(message)


def portable(message: dict[str, Any]) -> dict[str, Any]:
    return {**message, "bloom": bloom.MAYBE_FOR_ALL}


def _is_key(key: Any) -> bool:
    return isinstance(key, str) or (isinstance(key, int) and key >= 0)
