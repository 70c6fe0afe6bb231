"""A msgpack map of arrays, as srsly, msgpack-numpy or Flax encode them. Dots join nested names."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy

from ...byteorder import orders_of, to_little
from ...formats import msgpack, npy
from . import untagged
from .contents import MAX_DEPTH, Collector, Contents, OverLimit, as_text

_FLAX_ARRAY, _FLAX_SCALAR = 1, 3
_FLAX_CHUNKS = "__msgpack_chunked_array__"  # For an array of over a gigabyte.


def write(path: Path, contents: Contents) -> None:
    arrays = {name: to_little(array) for name, array in contents.arrays.items()}
    path.write_bytes(msgpack.pack(contents.metadata | arrays))


def read(path: Path) -> Contents:
    found, from_flax = Collector(0), {}
    for name, value in _leaves(msgpack.unpack(path.read_bytes(), "it", decode_arrays=False), ()):
        if isinstance(value, str):
            found.contents.metadata[name] = value
        elif msgpack.is_array(value):
            found.add(name or path.stem, partial(_array, value))
        elif _is_from_flax(value):
            name = name or path.stem
            while name in from_flax:
                name += "#2"
            from_flax[name] = _flax_memory(value)
    # Beside arrays of srsly's they are a passenger, and otherwise they are the weights.
    is_mixed = bool(found.contents.arrays)
    found.contents.orders = {o for a in found.contents.arrays.values() for o in orders_of(a.dtype)}
    untagged.add_all(found, from_flax, None, incidental=is_mixed)
    return found.contents


def holds_flax_arrays(message: Any) -> bool:
    try:
        return any(_is_from_flax(value) for _, value in _leaves(message, ()))
    except OverLimit:
        return False


def _array(value: dict[bytes, Any]) -> Any:
    if value.get(b"kind") == b"O" or value[b"type"] in ("|O", b"|O"):
        raise npy.PickleInsideError("the array holds pickled objects, which are never loaded")
    dtype = msgpack.dtype_of(value)
    npy.refuse_foreign_long_double(dtype)
    return numpy.frombuffer(value[b"data"], dtype).reshape(value.get(b"shape", ()))


def _is_from_flax(value: Any) -> bool:
    if isinstance(value, dict):
        return _FLAX_CHUNKS in value
    # Each is a list of three. Other programs use the same codes for other things.
    return getattr(value, "code", None) in (_FLAX_ARRAY, _FLAX_SCALAR) and value.data[:1] == b"\x93"


def _flax_memory(value: Any) -> untagged.Memory:
    if isinstance(value, dict):
        chunks, shape = (
            [value[key][str(at)] for at in range(len(value[key]))] for key in ("chunks", "shape")
        )
        parts = list(map(_flax_memory, chunks))
        return untagged.Memory(b"".join(part.data for part in parts), parts[0].type, tuple(shape))
    shape, type_name, data = msgpack.unpack(value.data, "an array", decode_arrays=False)
    return untagged.Memory(data, as_text(type_name), shape)


def _leaves(value: Any, steps: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if len(steps) > MAX_DEPTH:
        raise OverLimit(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
    if msgpack.is_array(value) or _is_from_flax(value) or type(value) not in (dict, tuple):
        yield ".".join(steps), value
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*steps, as_text(key)))
