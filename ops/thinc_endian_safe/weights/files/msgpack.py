"""A msgpack map of arrays, as srsly and msgpack-numpy encode them. Dots join nested names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy

from ...byteorder import to_little
from ...formats import msgpack
from . import Contents


def write(path: Path, contents: Contents) -> None:
    arrays = {name: to_little(array) for name, array in contents.arrays.items()}
    path.write_bytes(msgpack.pack(contents.metadata | arrays))


def read(path: Path) -> Contents:
    contents = Contents({}, {})
    for name, value in _leaves(msgpack.unpack(path.read_bytes(), "it", decode_arrays=False), ()):
        if isinstance(value, str):
            contents.metadata[name] = value
        elif msgpack.is_array(value):
            if name in contents.arrays:
                raise ValueError(f"two arrays are named {name}")
            flat = numpy.frombuffer(value[b"data"], msgpack.dtype_of(value))
            contents.arrays[name or path.stem] = flat.reshape(value.get(b"shape", ()))
    return contents


def _leaves(value: Any, steps: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if msgpack.is_array(value) or not isinstance(value, (dict, tuple)):
        yield ".".join(steps), value
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*steps, key.decode() if isinstance(key, bytes) else str(key)))
