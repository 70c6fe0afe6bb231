"""A zip of .npy files. `numpy.savez` is avoided: it takes some names for its own arguments."""

import zipfile
from pathlib import Path
from typing import IO

import numpy

from ...formats import npy
from ..manifest import KEY
from . import Contents


def write(
    path: Path | IO[bytes], contents: Contents, compression: int = zipfile.ZIP_STORED
) -> None:
    texts = {key: numpy.frombuffer(text.encode(), "u1") for key, text in contents.metadata.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in (contents.arrays | texts).items():
            # Fixed attributes, so that equal weights give equal files.
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = compression
            with archive.open(entry, "w", force_zip64=True) as member:
                npy.write(member, array)


def read(path: Path) -> Contents:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if not entry.is_dir():
                with archive.open(entry) as member:
                    arrays[entry.filename.removesuffix(".npy")] = npy.read(member, entry.file_size)
                    member.read(1)  # Reaching the end makes zipfile check its CRC.
    return Contents(arrays, {KEY: arrays.pop(KEY).tobytes().decode()} if KEY in arrays else {})
