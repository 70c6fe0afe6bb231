"""The record file: a magic line, then frames, each a length and a zlib stream of msgpack.

The first frame is the header and the last is the trailer. Those between are batches.
docs/command-line.md describes their fields.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy

from ...byteorder import map_arrays, to_little, to_native
from ...formats import msgpack

MAGIC = b"endian-safe record\n"
VERSION = 1
# Room for the tensor and vectors of spaCy's longest text, of a million characters.
MAX_FRAME_BYTES = 512 * 2**20

_LENGTH = struct.Struct("<I")
Frame = dict[str, Any]

# A dict is a map with those keys, or with any for `str`. A list holds any number of one shape.
_HOST = {"machine": str, "byte_order": str, "backend": str, "versions": {str: (str, type(None))}}
_HEADER = {
    "pipeline": str,
    "host": {**_HOST, "reference_arithmetic": bool},
    "files": {str: str},
    "parameters": {str: {str: str}},
}
_DOCUMENT = {
    "text": str,
    "place": str,
    "tokens": {str: [str]},
    "labels": {str: str},
    "numbers": {str: numpy.ndarray},
}
_CALL = {"path": str, "layer": str, "dtypes": [str], "digest": str, "outputs": [numpy.ndarray]}
_BATCH = {"documents": [_DOCUMENT], "sampled": bool, "calls": [_CALL]}


class Writer:
    def __init__(self, file: BinaryIO, header: Frame) -> None:
        self._file, self._digest = file, hashlib.sha256()
        file.write(MAGIC)
        self.write({"version": VERSION, **header})

    def write(self, frame: Frame) -> None:
        content = msgpack.pack(map_arrays(frame, to_little))
        if len(content) > MAX_FRAME_BYTES:
            raise ValueError(f"a document needs more than the limit of {MAX_FRAME_BYTES:,} bytes")
        self._digest.update(content)
        packed = zlib.compress(content, 1)
        self._file.write(_LENGTH.pack(len(packed)) + packed)

    def finish(self) -> None:
        self.write({"end": self._digest.hexdigest()})


class Reader:
    """Reads the header at once. Iterating gives the batches, and checks that none is missing."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path, self._digest = file, path, hashlib.sha256()
        self._size = path.stat().st_size
        if file.read(len(MAGIC)) != MAGIC:
            raise ValueError(f"{path} is not a record. Make one with `endian-safe record`.")
        self.header = self._read_frame()
        if self.header.get("version") != VERSION:
            raise ValueError(
                f"{path} is a record of format {self.header.get('version')!r}, and this release "
                f"reads format {VERSION}. Upgrade thinc-endian-safe."
            )
        self._require(_fits(self.header, _HEADER), "its header is malformed")

    @property
    def progress(self) -> float:
        return self._file.tell() / self._size

    def __iter__(self) -> Iterator[Frame]:
        while True:
            so_far, frame = self._digest.hexdigest(), self._read_frame()
            if "end" in frame:
                self._require(frame["end"] == so_far, "frames were changed, moved or removed")
                self._require(not self._file.read(1), "there is data after its end")
                return
            self._require(_fits(frame, _BATCH), "a batch is malformed")
            yield map_arrays(frame, to_native)

    def _require(self, condition: bool, problem: str) -> None:
        if not condition:
            raise ValueError(f"the record {self._path} is truncated or corrupt: {problem}")

    def _read_frame(self) -> Frame:
        prefix = self._file.read(_LENGTH.size)
        self._require(len(prefix) == _LENGTH.size, "it ends early")
        (length,) = _LENGTH.unpack(prefix)
        self._require(length <= self._size - self._file.tell(), "it ends early")
        stream, content = zlib.decompressobj(), b""
        try:
            content = stream.decompress(self._file.read(length), MAX_FRAME_BYTES + 1)
        except zlib.error as error:
            self._require(False, str(error))
        limit = f"a frame decompresses to more than the limit of {MAX_FRAME_BYTES:,} bytes"
        self._require(len(content) <= MAX_FRAME_BYTES, limit)
        self._require(stream.eof, "a frame ends early")
        self._digest.update(content)
        frame = msgpack.unpack(content, f"the record {self._path}")
        self._require(isinstance(frame, dict), "a frame is not a map")
        return frame


def check_whole(path: Path) -> None:
    """Raises ValueError unless every frame of a record is there and sound."""
    with path.open("rb") as file:
        for _ in Reader(file, path):
            pass


def _fits(value: Any, shape: Any) -> bool:
    if shape is numpy.ndarray:
        return isinstance(value, numpy.ndarray) and value.dtype.kind in "fiub"
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if not isinstance(shape, dict):
        return isinstance(value, shape)
    if not isinstance(value, dict):
        return False
    if str in shape:
        return all(isinstance(key, str) and _fits(item, shape[str]) for key, item in value.items())
    return all(key in value and _fits(value[key], inner) for key, inner in shape.items())
