"""A Table's Bloom filter means nothing in the other order, so it is rebuilt from the keys."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Collection
from typing import Any, NoReturn

import srsly
from preshed import bloom as preshed_bloom
from spacy.lookups import Table

from ...errors import ByteOrderError
from ...formats import bloom, table
from ...patching.patches import Overlay, Patch, add_method, copy_function, unchanged, wrap


class _ForeignFilter:
    """Holds a filter's place in a pickle, until the table around it builds a real one."""

    def __reduce__(self) -> Any:
        return preshed_bloom.unpickle_bloom, (bloom.MAYBE_FOR_ALL,)

    def _refuse(self, *args: Any) -> NoReturn:
        raise ByteOrderError(
            "this Bloom filter was pickled on a host of the other byte order, and cannot be "
            "converted. Build it again from its keys."
        )

    __contains__ = add = to_bytes = _refuse


def _empty_filter(keys: Collection[Any]) -> Any:
    return preshed_bloom.BloomFilter.from_error_rate(max(len(keys), 1))


def _unpickle_bloom(original: Callable[..., Any], data: bytes) -> Any:
    return original(data) if bloom.order_of(data) == sys.byteorder else _ForeignFilter()


def _setstate(self: Any, state: dict[str, Any]) -> None:
    vars(self).update(state)
    if isinstance(self.bloom, _ForeignFilter):
        self.bloom = _empty_filter(self)
        for key in self:
            self.bloom.add(key)


def _reduce(self: Any) -> Any:
    reduced: Any = OrderedDict.__reduce__(self)
    cls, arguments, state, *items = reduced
    return (cls, arguments, {**state, "bloom": _ForeignFilter()}, *items)


def _dump_portable(message: dict[str, Any]) -> bytes:
    return srsly.msgpack_dumps(table.portable(message))


def patches() -> list[Patch]:
    from_message = copy_function(Table.from_bytes, srsly=Overlay(srsly, msgpack_loads=unchanged))
    to_portable = copy_function(Table.to_bytes, srsly=Overlay(srsly, msgpack_dumps=_dump_portable))

    def from_bytes(original: Callable[..., Any], self: Any, bytes_data: bytes) -> Any:
        message, order = table.read(bytes_data)
        if order != sys.byteorder:
            # spaCy adds each key to the filter as it loads them.
            message["bloom"] = _empty_filter(message.get("dict", {})).to_bytes()
        return from_message(self, message)

    reading = [
        wrap(Table, "from_bytes", from_bytes),
        wrap(preshed_bloom, "unpickle_bloom", _unpickle_bloom),
        add_method(Table, "__setstate__", _setstate),
    ]
    writing = [
        wrap(Table, "to_bytes", lambda original, self: to_portable(self)),
        add_method(Table, "__reduce__", _reduce),
    ]
    return reading + writing if sys.byteorder == "big" else reading
