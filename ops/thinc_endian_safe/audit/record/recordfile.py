"""The record file: a magic line, then frames, each a length and a zlib stream of msgpack.

The first frame is the header and the last is the trailer. Those between are batches.
docs/reference/record-format.md describes their fields. The workers pack and unpack batches.
"""

import hashlib
import struct
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy

from ...byteorder import map_arrays, to_little, to_native
from ...formats import msgpack
from ...formats.record import MAGIC
from ..model import Frame
from ..model.job import FORMAT

# Room for the arrays of spaCy's longest text, of a million characters, in two runs.
MAX_FRAME_BYTES = 2**30
# A token is 14 objects, and takes over a byte however well it compresses.
_OBJECTS_ALWAYS_ALLOWED, _OBJECTS_PER_BYTE = 2_000_000, 20

_LENGTH = struct.Struct("<I")

# A dict is a map with those keys, or with any for `str`. A list holds any number of one shape.
_HOST = {
    "machine": str,
    "byte_order": str,
    "backend": str,
    "versions": {str: (str, type(None))},
    "reference_arithmetic": bool,
}
_PIPELINE = {"pipeline": str, "files": {str: str}, "parameters": {str: {str: str}}}
_DATED = dict.fromkeys(("name", "pipeline_version", "date"), str)
_HEADERS: dict[int, Frame] = {1: {**_PIPELINE, "host": _HOST}}
_HEADERS[2] = {**_PIPELINE, **_DATED, "runs": int, "blocks": [str], "extensions": [str]}
_HEADERS[3] = {**_HEADERS[2], "code": {str: str}}
_ROUNDING = {"two_runs": bool, "largest_difference": float, "relabelled_documents": int}
_ENVIRONMENT = {"hooks": {str: str}, "settings": dict, "packages": {str: str}}
_TRAILERS: dict[int, Frame] = {1: {"end": str}}
_TRAILERS[2] = {"end": str, "workers": [{"name": str, "host": _HOST}], **_ROUNDING}
_TRAILERS[3] = {
    **_TRAILERS[2],
    "workers": [{"name": str, "host": _HOST | _ENVIRONMENT}],
    "unstable_fields": [dict.fromkeys(("component", "field", "cause"), str)],
}
_ARRAYS = {str: (numpy.ndarray, str)}
_LABELS = {"tokens": {str: [str]}, "labels": {str: str}}
_DOCUMENT = {"text": str, "place": str, **_LABELS, "numbers": _ARRAYS}
_CALL = {"path": str, "layer": str, "dtypes": [str], "digest": str, "outputs": [numpy.ndarray]}
_BATCH = {"documents": [_DOCUMENT], "sampled": bool, "calls": [_CALL]}
_REFERENCE = {"documents": [{"numbers": {str: (numpy.ndarray, str, type(None))}}], "calls": [_CALL]}


def packed(frame: Frame) -> bytes:
    content = msgpack.pack(_map_own_arrays(frame, to_little))
    if len(content) > MAX_FRAME_BYTES:
        raise ValueError(f"a document needs more than the limit of {MAX_FRAME_BYTES:,} bytes")
    # A parser's scores then fill most of the frame. They hardly shrink, and are slow to inflate.
    steps = (each for doc in frame.get("documents", ()) for each in doc["steps"].values())
    has_scores = any(isinstance(each, numpy.ndarray) for each in steps)
    return zlib.compress(content, 0 if has_scores else 1)


def unpacked_batch(stored: bytes, path: Path | str) -> Frame:
    batch = _unpacked(stored, path)
    is_sound = _fits(batch, _BATCH) and bool(batch["documents"])
    is_sound = is_sound and all(_fits(d.get("steps", {}), _ARRAYS) for d in batch["documents"])
    if is_sound and "reference" in batch:
        is_sound = _fits(batch["reference"], _REFERENCE)
        others = batch["reference"]["documents"] if is_sound else []
        is_sound = len(others) == len(batch["documents"])
        is_sound &= all(_fits(each, _LABELS) for each in others if len(each) > 1)
    _require(is_sound, path, "a batch is malformed")
    return _map_own_arrays(batch, to_native)


class Writer:
    def __init__(self, file: BinaryIO, header: Frame) -> None:
        self._file, self._digest = file, hashlib.sha256()
        file.write(MAGIC)
        self.write(packed({"version": FORMAT, **header}))

    def write(self, stored: bytes) -> None:
        self._digest.update(stored)
        self._file.write(_framed(stored))

    def finish(self, trailer: Frame) -> None:
        self.write(packed({**trailer, "end": self._digest.hexdigest()}))


class Reader:
    """Checks at once that the record is whole. Iterating gives the batches as they are stored."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self.path = file, path
        self._size = path.stat().st_size
        if file.read(len(MAGIC)) != MAGIC:
            raise ValueError(f"{path} is not a record. Make one with `endian-safe record`.")
        stored = self._read_frame()
        self._start, self.header = file.tell(), _unpacked(stored, path)
        version = self.header.get("version")
        if type(version) is not int or version not in _HEADERS:
            raise ValueError(
                f"{path} is a record of format {version!r}, and this release reads formats up to "
                f"{FORMAT}. Upgrade thinc-endian-safe."
            )
        _require(_fits(self.header, _HEADERS[version]), path, "its header is malformed")
        digest, whole_file = hashlib.sha256(), hashlib.sha256(MAGIC + _framed(stored))
        while True:
            digest.update(_inflated(stored, path) if version == 1 else stored)
            self._end, stored = file.tell(), self._read_frame()
            whole_file.update(_framed(stored))
            if file.tell() == self._size:
                break
        # Of the file that is open, since another may take its name during a long run.
        self.sha256 = whole_file.hexdigest()
        self.trailer = _unpacked(stored, path)
        _require("end" in self.trailer, path, "it ends early")
        is_sound = _fits(self.trailer, _TRAILERS[version]) and self.trailer.get("workers") != []
        _require(is_sound, path, "its trailer is malformed")
        is_intact = self.trailer["end"] == digest.hexdigest()
        _require(is_intact, path, "frames were changed, moved or removed")

    @property
    def progress(self) -> float:
        return self._file.tell() / self._size

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._start)
        while self._file.tell() < self._end:
            yield self._read_frame()

    def _read_frame(self) -> bytes:
        prefix = self._file.read(_LENGTH.size)
        _require(len(prefix) == _LENGTH.size, self.path, "it ends early")
        (length,) = _LENGTH.unpack(prefix)
        _require(length <= self._size - self._file.tell(), self.path, "it ends early")
        return self._file.read(length)


def check_whole(path: Path) -> None:
    """Raises ValueError unless every frame of a record is there."""
    with path.open("rb") as file:
        Reader(file, path)


def _framed(stored: bytes) -> bytes:
    return _LENGTH.pack(len(stored)) + stored


def _require(condition: bool, path: Path | str, problem: str) -> None:
    if not condition:
        raise ValueError(f"the record {path} is truncated or corrupt: {problem}")


def _inflated(stored: bytes, path: Path | str) -> bytes:
    stream, content = zlib.decompressobj(), b""
    try:
        content = stream.decompress(stored, MAX_FRAME_BYTES + 1)
    except zlib.error as error:
        _require(False, path, str(error))
    limit = f"a frame decompresses to more than the limit of {MAX_FRAME_BYTES:,} bytes"
    _require(len(content) <= MAX_FRAME_BYTES, path, limit)
    _require(stream.eof, path, "a frame ends early")
    return content


def _unpacked(stored: bytes, path: Path | str) -> Frame:
    content, what = _inflated(stored, path), f"the record {path}"
    objects = max(_OBJECTS_ALWAYS_ALLOWED, _OBJECTS_PER_BYTE * len(stored))
    msgpack.limit_objects(content, what, objects)
    frame = msgpack.unpack(content, what)
    _require(isinstance(frame, dict), path, "a frame is not a map")
    return frame


def _map_own_arrays(frame: Frame, convert: Callable[[Any], Any]) -> Frame:
    # A little-endian host is spared the walk over every token.
    return map_arrays(frame, convert) if sys.byteorder == "big" else frame


def _fits(value: Any, shape: Any) -> bool:
    if shape == [str]:
        return isinstance(value, list) and set(map(type, value)) <= {str}
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if not isinstance(shape, dict):
        is_numeric = not isinstance(value, numpy.ndarray) or value.dtype.kind in "fiub"
        return isinstance(value, shape) and is_numeric
    if not isinstance(value, dict):
        return False
    if str in shape:
        return all(isinstance(key, str) and _fits(item, shape[str]) for key, item in value.items())
    return all(key in value and _fits(value[key], inner) for key, inner in shape.items())
