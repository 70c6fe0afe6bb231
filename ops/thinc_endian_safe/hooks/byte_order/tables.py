"""A Bloom filter means nothing in the other order. A Table's is rebuilt from its keys."""

import pickle
import pickletools
import struct
import sys
from collections.abc import Collection
from typing import Any, NoReturn

from ...byteorder import FOREIGN, IS_BIG_ENDIAN
from ...errors import ByteOrderError
from ...formats import bloom, msgpack, table
from ...patching.functions import redirect, unchanged, with_stand_ins
from ...patching.patches import Original, wrap, wrap_setstate
from ..hook import Part, Reader

# A table of one key, with the filter that stock spaCy gives it on x86, or one with no bit set.
_KEY, _VALUE = 7, "a"
_FILTERS = {
    "little": struct.pack("<5Q", 13, 16, 0, 0x55, 0x55),
    "big": struct.pack(">5Q", 13, 16, 0, 0, 0),
}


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


def _filter_from_bytes(original: Original, self: Any, byte_string: bytes) -> Any:
    return _refuse() if bloom.is_foreign(byte_string) else original(self, byte_string)


def _unpickle_filter(original: Original, byte_string: bytes) -> Any:
    return _ForeignFilter() if bloom.is_foreign(byte_string) else original(byte_string)


def _is_big(*args: Any, **kwargs: Any) -> bool:
    return bloom.order_of([*args, *kwargs.values()][-1]) == "big"


def _setstate(original: Original, self: Any, state: dict[str, Any]) -> None:
    original(self, state)
    if isinstance(self.bloom, _ForeignFilter):
        self.bloom = _empty_filter(self)
        for key in self:
            self.bloom.add(key)


def _reduce(original: Original, self: Any) -> Any:
    cls, arguments, state, *items = original(self)
    return (cls, arguments, {**state, "bloom": _ForeignFilter()}, *items)


def _from_bytes(original: Original, self: Any, bytes_data: bytes) -> Any:
    message, order = table.read(bytes_data)
    if order != sys.byteorder:
        # spaCy adds each key to the filter as it loads them.
        message["bloom"] = _empty_filter(message.get("dict", {})).to_bytes()
    if load := with_stand_ins(original, srsly={"msgpack_loads": unchanged}):
        return load(self, message)
    return original(self, msgpack.pack(message))


def _to_bytes(original: Original, /, *args: Any, **kwargs: Any) -> bytes:
    if save := with_stand_ins(original, srsly={"msgpack_dumps": _dump_portable}):
        return save(*args, **kwargs)
    return _dump_portable(msgpack.unpack(original(*args, **kwargs), "the lookup table"))


def _dump_portable(message: dict[str, Any]) -> bytes:
    return msgpack.pack(table.portable(message))


class _PickledAs:
    def __init__(self, *reduction: Any) -> None:
        self._reduction = reduction

    def __reduce__(self) -> Any:
        return self._reduction


def _filters_cross_or_are_refused(module: Any) -> bool:
    try:
        return _KEY in module.BloomFilter().from_bytes(_FILTERS[FOREIGN])
    except ByteOrderError:
        return True


def _is_whole(loaded: Any) -> bool:
    return _KEY in loaded and _KEY + 1 not in loaded and loaded[_KEY] == _VALUE


def reads(module: Any, order: str = FOREIGN) -> bool:
    message = {"name": "known", "dict": {_KEY: _VALUE}, "bloom": _FILTERS[order]}
    return _is_whole(module.Table(data={}).from_bytes(msgpack.pack(message)))


def _unpickles(module: Any) -> bool:
    from preshed.bloom import unpickle_bloom

    state = {"name": "known", "bloom": _PickledAs(unpickle_bloom, (_FILTERS[FOREIGN],))}
    saved = _PickledAs(module.Table, (None, {}), state, None, iter([(_KEY, _VALUE)]))
    return _is_whole(pickle.loads(pickle.dumps(saved)))


def writes(module: Any) -> bool:
    written = msgpack.unpack(module.Table("known", {_KEY: _VALUE}).to_bytes(), "the lookup table")
    return written["dict"] == {_KEY: _VALUE} and _finds_the_key_on_x86(written.get("bloom"))


def _finds_the_key_on_x86(saved: bytes | None) -> bool:
    if saved is None or saved == _FILTERS["little"]:
        return True
    return struct.unpack_from("<2Q", saved) == (0, len(saved) - 24)  # It passes every key.


def _pickles(module: Any) -> bool:
    pickled = pickle.dumps(module.Table("known", {_KEY: _VALUE}))
    saved = [each for _, each, _ in pickletools.genops(pickled) if isinstance(each, bytes)]
    return all(map(_finds_the_key_on_x86, saved))


_FILTER = [
    wrap("BloomFilter.from_bytes", Reader(_filter_from_bytes, _is_big)),
    wrap("unpickle_bloom", Reader(_unpickle_filter, _is_big)),
]
_READER = Reader(_from_bytes, lambda self, bytes_data: table.read(bytes_data)[1] == "big")
_READING = [redirect("Table.from_bytes", _READER)]
_UNPICKLING = [wrap_setstate("Table", _setstate)]
# `to_disk` empties its file before it asks for the bytes, so a refusal must come earlier.
_WRITING = [redirect("Table.to_bytes", _to_bytes), redirect("Lookups.to_disk")]
_PICKLING = [wrap("Table.__reduce__", _reduce)]

SUMMARY = "lookup tables, and so pickled vocabularies, cross"
PARTS = [
    Part("preshed.bloom", _FILTER, "reading Bloom filters", _filters_cross_or_are_refused),
    Part("spacy.lookups", _READING, "reading lookup tables", reads),
    Part("spacy.lookups", _UNPICKLING, "unpickling lookup tables", _unpickles),
]
if IS_BIG_ENDIAN:
    PARTS.append(Part("spacy.lookups", _WRITING, "writing lookup tables", writes))
    PARTS.append(Part("spacy.lookups", _PICKLING, "pickling lookup tables", _pickles))
