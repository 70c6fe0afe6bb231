"""The `contents` file of an InMemoryLookupKB: a memory dump in the writer's byte order.

int64 entities, int64 width
float32 vectors[entities][width]
for each entity:  uint64 hash, float32 frequency, int32 vector row
int64 aliases
for each alias:   uint64 hash, int64 candidates
                  for each candidate:  int64 entity (counted from 1), float32 probability
"""

import struct
from array import array
from typing import Any, NamedTuple

import numpy

from ..byteorder import PREFIX, swapped_words
from ..errors import ByteOrderError

_HEADER, _ENTITY, _ALIAS, _CANDIDATE = 16, 16, 16, 12


class Layout(NamedTuple):
    order: str
    evidence: str
    long_fields: list[Any]  # Arrays of the offsets of the eight-byte fields, in 4-byte words.


class _DoesNotParse(Exception):
    pass


def read(data: Any) -> Layout:
    """Check the contents and establish their order. Raises ByteOrderError."""
    problems = []
    # Both orders parse only if every count is zero, and then both read the same.
    for order in PREFIX:
        try:
            return _parse(data, order)
        except _DoesNotParse as problem:
            problems.append(f"as {order}-endian, {problem}")
    raise ByteOrderError(
        f"cannot establish the byte order of this knowledge base ({'; '.join(problems)}). "
        "It is truncated or corrupt; restore it from a copy, or save it again."
    )


def swapped(data: Any, layout: Layout) -> Any:
    """The same contents in the other order, as an array of bytes."""
    words = swapped_words(data, 4).view("uint32")
    for first in layout.long_fields:
        words[first], words[first + 1] = words[first + 1], words[first]
    return words.view("uint8")


def _parse(data: Any, order: str) -> Layout:
    prefix = PREFIX[order]
    read_count = struct.Struct(prefix + "Q").unpack_from
    if len(data) < _HEADER:
        raise _DoesNotParse("the header is cut short")
    (entities,), (width,) = read_count(data, 0), read_count(data, 8)
    entities_at = _HEADER + 4 * entities * width
    aliases_at = entities_at + _ENTITY * entities
    if width >= 2**31 or aliases_at + 8 > len(data):
        raise _DoesNotParse("the entities do not fit the file")

    starts = _alias_offsets(data, aliases_at, read_count)
    sizes = (numpy.diff(starts, append=len(data)) - _ALIAS) // _CANDIDATE
    # Candidates follow one another, with one alias header before each group.
    headers = numpy.repeat(numpy.arange(1, len(starts) + 1), sizes)
    candidates = aliases_at + 8 + _ALIAS * headers + _CANDIDATE * numpy.arange(len(headers))
    entries = entities_at + _ENTITY * numpy.arange(entities)

    # An int64 at each 4-byte step, since candidates are not aligned to eight.
    longs = numpy.ndarray(len(data) // 4 - 1, prefix + "u8", data, strides=(4,))
    rows = numpy.frombuffer(data, prefix + "u4")[entries // 4 + 3]
    # spaCy would use these as they are, without a bounds check. It keeps one spare row.
    if (rows > entities).any() or (longs[candidates // 4] > entities).any():
        raise _DoesNotParse("an index points past the entities")
    if _has_repeats(longs[entries // 4]) or _has_repeats(longs[starts // 4]):
        raise _DoesNotParse("an entity or an alias is there twice")

    offsets = (numpy.array([0, 8, aliases_at]), entries, starts, starts + 8, candidates)
    evidence = f"{entities:,} entities and {len(starts):,} aliases end exactly at the file's end"
    neutral = not (entities or width or len(starts))
    return Layout("neutral" if neutral else order, evidence, [each // 4 for each in offsets])


def _alias_offsets(data: Any, position: int, read_count: Any) -> Any:
    (aliases,) = read_count(data, position)
    position += 8
    starts, last_start = array("q"), len(data) - _ALIAS
    if position + _ALIAS * aliases <= len(data):
        for _ in range(aliases):
            if position > last_start:
                break
            starts.append(position)
            position += _ALIAS + _CANDIDATE * read_count(data, position + 8)[0]
    if len(starts) != aliases or position != len(data):
        raise _DoesNotParse("the aliases do not end where the file does")
    return numpy.array(starts, "int64")


def _has_repeats(hashes: Any) -> bool:
    hashes = numpy.sort(hashes.view("u8"))
    return bool((hashes[1:] == hashes[:-1]).any())
