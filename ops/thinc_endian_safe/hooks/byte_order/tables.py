"""A Bloom filter means nothing in the other order. A Table's is rebuilt from its keys."""

import sys
from collections.abc import Callable, Collection
from typing import Any, NoReturn

from ...errors import ByteOrderError
from ...formats import bloom, table
from ...patching.functions import Overlay, Redirect, copy_function, defined_in, unchanged
from ...patching.patches import Patch, wrap
from ..hook import BYTE_ORDER, Hook, Part
from ..pickling import set_state


def _refuse(*args: Any) -> NoReturn:
    raise ByteOrderError(
        "this Bloom filter was saved on a host of the other byte order, and cannot be "
        "converted. Build it again from its keys."
    )


class _ForeignFilter:
    """Holds a filter's place in a pickle, until the table around it builds a real one."""

    def __reduce__(self) -> Any:
        from preshed.bloom import unpickle_bloom

        return unpickle_bloom, (bloom.MAYBE_FOR_ALL,)

    __contains__ = add = to_bytes = _refuse


def _empty_filter(keys: Collection[Any]) -> Any:
    from preshed.bloom import BloomFilter

    return BloomFilter.from_error_rate(max(len(keys), 1))


def _filter_from_bytes(original: Callable[..., Any], self: Any, byte_string: bytes) -> Any:
    return _refuse() if bloom.is_foreign(byte_string) else original(self, byte_string)


def _unpickle_filter(original: Callable[..., Any], byte_string: bytes) -> Any:
    return _ForeignFilter() if bloom.is_foreign(byte_string) else original(byte_string)


def _filter_patches(module: Any) -> list[Patch]:
    return [
        wrap(module.BloomFilter, "from_bytes", _filter_from_bytes),
        wrap(module, "unpickle_bloom", _unpickle_filter),
    ]


def _setstate(original: Callable[..., Any], self: Any, state: dict[str, Any]) -> None:
    original(self, state)
    if isinstance(self.bloom, _ForeignFilter):
        self.bloom = _empty_filter(self)
        for key in self:
            self.bloom.add(key)


def _reduce(original: Callable[..., Any], self: Any) -> Any:
    cls, arguments, state, *items = original(self)
    return (cls, arguments, {**state, "bloom": _ForeignFilter()}, *items)


def _table_patches(module: Any) -> list[Patch]:
    def dump_portable(message: dict[str, Any]) -> bytes:
        return module.srsly.msgpack_dumps(table.portable(message))

    read, write = defined_in(module, "Table.from_bytes"), defined_in(module, "Table.to_bytes")
    from_message = copy_function(read, srsly=Overlay(module.srsly, msgpack_loads=unchanged))
    to_portable = copy_function(write, srsly=Overlay(module.srsly, msgpack_dumps=dump_portable))

    def from_bytes(original: Callable[..., Any], self: Any, bytes_data: bytes) -> Any:
        message, order = table.read(bytes_data)
        if order != sys.byteorder:
            # spaCy adds each key to the filter as it loads them.
            message["bloom"] = _empty_filter(message.get("dict", {})).to_bytes()
        return from_message(self, message)

    def to_bytes(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> bytes:
        return to_portable(*args, **kwargs)

    patches = [
        Redirect(read, from_bytes),
        wrap(module.Table, "__setstate__", _setstate, default=set_state),
    ]
    if sys.byteorder == "big":
        patches += [Redirect(write, to_bytes), wrap(module.Table, "__reduce__", _reduce)]
    return patches


HOOK = Hook(
    "tables",
    BYTE_ORDER,
    "lookup tables, and so pickled vocabularies, cross",
    [
        Part(
            "preshed.bloom", _filter_patches, {"preshed/bloom.pyx": "bloom_to_bytes bloom_contains"}
        ),
        Part(
            "spacy.lookups", _table_patches, {"spacy/lookups.py": "Table.to_bytes Table.from_bytes"}
        ),
    ],
)
