"""Keras's own format, for reading: a zip around a file of weights."""

import io
import zipfile
from pathlib import Path

import h5py

from ...errors import UnreadableError
from . import hdf5, npz
from .contents import Collector, Contents

_HDF5, _NPZ = "model.weights.h5", "model.weights.npz"


def read(path: Path) -> Contents:
    if h5py.is_hdf5(path):  # Older releases gave plain HDF5 this suffix.
        return hdf5.read(path)
    size = path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        entry = next((e for e in archive.infolist() if e.filename in (_HDF5, _NPZ)), None)
        if entry is None:
            raise UnreadableError(f"it has no {_HDF5}")
        Collector(size).reserve([entry.file_size], 1)
        # In memory, since HDF5 seeks back and forth, and a zip can only be read from its start.
        with npz.opened(archive, entry) as member:
            inner = io.BytesIO(member.read(entry.file_size + 1))
    if entry.filename == _NPZ:
        return npz.read(inner, size)
    with h5py.File(inner, "r") as file:
        return hdf5.read_open(file, size, None)
