"""preshed's Bloom filter, which a spaCy Table saves beside its keys.

    uint64 hash functions, uint64 length, uint64 seed, then `length` bytes of bits

The bits come from a hash that depends on the host, so swapping cannot make a filter cross.
"""

import struct
import sys
from typing import Any

from ..byteorder import PREFIX
from ..errors import ByteOrderError

_HEADER = "QQQ"
# Far above any real filter. A corrupt count would make each lookup run for hours.
_MAX_HASH_FUNCTIONS = 1024

# With no hash functions the filter answers "maybe" for every key, and the table's own
# dict decides. That is right on x86, whichever host wrote it.
MAYBE_FOR_ALL = struct.pack("<" + _HEADER, 0, 8, 0) + bytes(8)


def is_foreign(data: object) -> bool:
    """Whether this is a filter from a host of the other byte order."""
    return _orders_that_fit(data)[:1] not in ([], [sys.byteorder])


def _orders_that_fit(data: object) -> list[str]:
    size = struct.calcsize(_HEADER)
    if not (isinstance(data, bytes) and len(data) > size and len(data) % 8 == 0):
        return []
    lengths = {o: struct.unpack_from(prefix + _HEADER, data)[1] for o, prefix in PREFIX.items()}
    return [order for order, length in lengths.items() if length == len(data) - size]


def order_of(data: Any) -> str:
    """The order in which the header fits the data. Raises ByteOrderError if none does."""
    for order in _orders_that_fit(data):
        if struct.unpack_from(PREFIX[order] + _HEADER, data)[0] <= _MAX_HASH_FUNCTIONS:
            return order
    raise ByteOrderError(
        "cannot establish the byte order of this table's Bloom filter: its header fits neither "
        "order. It is truncated or corrupt; restore it from a copy, or save it again."
    )
