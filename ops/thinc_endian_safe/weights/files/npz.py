"""A zip of .npy files. `numpy.savez` is avoided: it takes some names for its own arguments."""

import io
import zipfile
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy

from ...byteorder import orders_of
from ...errors import UnreadableError
from ...formats import npy
from ..manifest import KEY
from .contents import Collector, Contents


def write(path: Path, contents: Contents) -> None:
    texts = {key: numpy.frombuffer(text.encode(), "u1") for key, text in contents.metadata.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in (contents.arrays | texts).items():
            # Fixed attributes, so that equal weights give equal files.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write(member, array)


def read(path: Path | IO[bytes], size: int = 0) -> Contents:
    found = Collector(path.stat().st_size if isinstance(path, Path) else size)
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            name = entry.filename.removesuffix(".npy")
            try:
                with opened(archive, entry) as member:
                    header = next(npy.headers(member, entry.file_size), None)
            except UnreadableError as error:
                found.refuse(name, error)
                continue
            if header or entry.filename.endswith(".npy"):
                is_small_float = bool(header and header.small_float)
                found.add(name, partial(_array, found, archive, entry), is_small_float)
                found.contents.orders |= orders_of(header.dtype) if header else set()
    if KEY in found.contents.arrays:
        found.contents.metadata[KEY] = found.contents.arrays.pop(KEY).tobytes().decode()
    return found.contents


def opened(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except RuntimeError as error:  # It is encrypted, or compressed in a way that Python lacks.
        raise UnreadableError(str(error)) from None


def _array(found: Collector, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    found.reserve([entry.file_size], 1)
    with archive.open(entry) as member:
        array = npy.read(member, entry.file_size)
        member.read(1)  # Reaching the end makes zipfile check its CRC.
    return array


def as_little(path: Path) -> bytes:
    """The same archive, with whatever else it holds."""
    converted = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(converted, "w") as copy:
        for entry in archive.infolist():
            twin = zipfile.ZipInfo(entry.filename)
            twin.compress_type = entry.compress_type
            with archive.open(entry) as member, copy.open(twin, "w", force_zip64=True) as target:
                npy.copy_as_little(member, entry.file_size, target)
    return converted.getvalue()
