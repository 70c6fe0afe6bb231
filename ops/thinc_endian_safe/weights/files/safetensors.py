"""safetensors, which is little-endian by definition."""

import json
import math
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy
import safetensors
from safetensors.numpy import save_file

from ...disk import digests
from ...formats import safetensors_types
from . import Contents


def write(path: Path, contents: Contents) -> None:
    # The library writes an array's memory as if it were contiguous.
    arrays = {name: numpy.asarray(array, order="C") for name, array in contents.arrays.items()}
    path.touch()
    mode = path.stat().st_mode
    save_file(arrays, path, metadata=contents.metadata)
    path.chmod(mode)  # The library's file is private, whatever the umask.


def read(path: Path) -> Contents:
    """The library checks the header. Its loaders would cost a second copy of each array on a
    big-endian host, or not swap at all, so the data is read from the offsets that it checked."""
    with path.open("rb") as file:
        entries, metadata = _read_header(path, file)
        data_start = file.tell()
        arrays = {name: _read_array(file, data_start, name, each) for name, each in entries.items()}
    return Contents(arrays, metadata, {"little"})


def read_digests(path: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The SHA-256 of each array, and the metadata. It holds no array in memory."""
    with path.open("rb") as file:
        entries, metadata = _read_header(path, file)
        data_start, found = file.tell(), {}
        for name, entry in entries.items():
            start, end = entry["data_offsets"]
            file.seek(data_start + start)
            found[name] = digests.of_stream(file, end - start)
    return found, metadata


def _read_header(path: Path, file: BinaryIO) -> tuple[dict[str, Any], dict[str, str]]:
    with safetensors.safe_open(path, framework="np") as checked:
        names, metadata = checked.keys(), checked.metadata() or {}
    header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return {name: header[name] for name in names}, metadata


def _read_array(file: BinaryIO, data_start: int, name: str, entry: dict[str, Any]) -> Any:
    file.seek(data_start + entry["data_offsets"][0])
    read = partial(numpy.fromfile, file, count=math.prod(entry["shape"]))
    return safetensors_types.decode(name, entry, read)
