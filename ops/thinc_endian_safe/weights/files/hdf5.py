"""HDF5: a dataset per array, and the manifest as an attribute."""

import io
from pathlib import Path
from typing import Any

import h5py
import numpy

from ...byteorder import to_little
from . import Contents

# A dataset can declare any size while storing nothing. gzip shrinks zeros about a thousand times.
_ALWAYS_ALLOWED, _MAX_RATIO = 256 * 2**20, 2000


def write(path: Path, contents: Contents) -> None:
    # In memory, because after a write has failed HDF5 can crash the process as it closes.
    image = io.BytesIO()
    # The format of HDF5 1.8 puts checksums on the file's own structures.
    with h5py.File(image, "w", libver=("v108", "v108")) as file:
        file.attrs.update({key: numpy.bytes_(text) for key, text in contents.metadata.items()})
        for name, array in contents.arrays.items():
            file.create_dataset(name, data=to_little(array), track_times=False)
    path.write_bytes(image.getbuffer())


def read(path: Path) -> Contents:
    arrays = {}
    room = max(_ALWAYS_ALLOWED, _MAX_RATIO * path.stat().st_size)

    def visit(name: str, item: Any) -> None:
        nonlocal room
        if isinstance(item, h5py.Dataset) and item.shape is not None and item.dtype.kind in "fiubc":
            if item.external or item.is_virtual:
                raise ValueError(f"{name} keeps its data in other files, which are not followed")
            room -= item.size * item.dtype.itemsize
            if room < 0:
                raise ValueError(f"{name} declares far more data than the file can hold")
            arrays[name] = numpy.asarray(item[...])

    with h5py.File(path, "r") as file:
        file.visititems(visit)
        texts = [key for key in file.attrs if file.attrs.get_id(key).dtype.kind == "S"]
        metadata = {key: bytes(file.attrs[key]).decode(errors="replace") for key in texts}
    return Contents(arrays, metadata)
