"""safetensors, which is little-endian by definition."""

import json
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy
from safetensors.numpy import save_file

from ...disk import digests
from ...formats import safetensors_types
from .contents import Collector, Contents

_LONGEST_HEADER = 100_000_000  # The format's own limit.


def write(path: Path, contents: Contents) -> None:
    # The library writes an array's memory as if it were contiguous.
    arrays = {name: numpy.asarray(array, order="C") for name, array in contents.arrays.items()}
    path.touch()
    mode = path.stat().st_mode
    save_file(arrays, path, metadata=contents.metadata)
    path.chmod(mode)  # The library's file is private, whatever the umask.


def read(path: Path) -> Contents:
    """The library's loaders would cost a second copy of each array on a big-endian host, or not
    swap at all, and they refuse a whole file for one type that is newer than they are."""
    found = Collector(0)
    with path.open("rb") as file:
        entries, found.contents.metadata = _read_header(path, file)
        data_start = file.tell()
        for name, entry in entries.items():
            found.add(name, partial(_read_array, file, data_start, entry))
    found.contents.orders = {"little"}
    return found.contents


def read_back(path: Path, arrays: dict[str, Any]) -> tuple[bool, dict[str, str]]:
    """As `files.read_back`, but it holds no array in memory."""
    with path.open("rb") as file:
        entries, metadata = _read_header(path, file)
        data_start = file.tell()

        def is_stored(name: str) -> bool:
            start, end = entries[name]["data_offsets"]
            file.seek(data_start + start)
            pieces = map(bytes, digests.pieces(arrays[name]))
            is_same = all(file.read(len(piece)) == piece for piece in pieces)
            return is_same and file.tell() == data_start + end

        return entries.keys() == arrays.keys() and all(map(is_stored, entries)), metadata


def _read_header(path: Path, file: BinaryIO) -> tuple[dict[str, Any], dict[str, str]]:
    length = int.from_bytes(file.read(8), "little")
    data_size = path.stat().st_size - 8 - length
    if data_size < 0 or length > _LONGEST_HEADER:
        raise ValueError("its header is longer than it can be")
    header = json.loads(file.read(length).decode())
    metadata, at = header.pop("__metadata__", None) or {}, 0
    for start, end in sorted(entry["data_offsets"] for entry in header.values()):
        if not at == start <= end:
            raise ValueError("its arrays overlap or leave a gap")
        at = end
    if at != data_size:
        raise ValueError(f"its arrays take {at:,} bytes, and it has {data_size:,}")
    return dict(sorted(header.items())), dict(metadata)


def _read_array(file: BinaryIO, data_start: int, entry: dict[str, Any]) -> Any:
    start, end = entry["data_offsets"]
    file.seek(data_start + start)
    return safetensors_types.decode(entry, numpy.fromfile(file, "u1", end - start).view)
