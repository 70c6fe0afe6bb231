"""HDF5: a dataset per array, and the manifest as an attribute."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy

from ...byteorder import orders_of, to_little
from ...errors import UnreadableError
from . import hdf5_links, untagged
from .contents import Collector, Contents, as_text
from .hdf5_datasets import data_of, has_rows, keep_rows

_NUMBERS = (h5py.h5t.INTEGER, h5py.h5t.FLOAT, h5py.h5t.ENUM)
_HOLDERS = (h5py.h5t.COMPOUND, h5py.h5t.ARRAY, h5py.h5t.VLEN)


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
    with h5py.File(path, "r") as file:
        return read_open(file, path.stat().st_size, path.parent)


def read_open(file: Any, size: int, folder: Path | None) -> Contents:
    """Links to other files are followed only into `folder`."""
    found = Collector(size)
    small_floats: dict[str, untagged.Memory] = {}
    for name, item, is_alias in hdf5_links.walk(file, folder, found):
        if isinstance(item, h5py.Dataset):
            _add_dataset(found, name, item, is_alias, small_floats)
        for key in item.attrs:
            attribute = item.attrs.get_id(key)
            kind = attribute.get_type().get_class()
            # A lone number is a setting, but an array may be weights.
            shape = attribute.shape
            if (kind in _HOLDERS and shape is not None) or (kind in _NUMBERS and shape):
                place = f"{name}@{as_text(key)}"
                found.add(place, partial(_attribute, found, place, item, key), incidental=True)
    # Opaque data has no byte order of its own, so the rest of the file speaks for it.
    orders = {order for array in found.contents.arrays.values() for order in orders_of(array.dtype)}
    untagged.add_all(found, small_floats, min(orders) if len(orders) == 1 else None)
    found.contents.orders |= orders
    for key in file.attrs:
        if isinstance(text := _text(file, key), bytes):
            found.contents.metadata[key] = text.decode(errors="replace")
    return found.contents


def _add_dataset(
    found: Collector, name: str, item: Any, is_alias: bool, small_floats: dict[str, untagged.Memory]
) -> None:
    try:
        dtype = item.dtype
    except (TypeError, ValueError) as error:
        if item.id.get_type().get_class() in (*_NUMBERS, *_HOLDERS):
            found.refuse(name, UnreadableError(f"NumPy cannot hold its type: {error}"))
        return
    is_opaque = dtype.base.kind == "V" and not dtype.base.names

    def read() -> Any:
        data = data_of(found, item)
        if dtype.hasobject:
            return keep_rows(found, name, data)
        # Keras names the type in an attribute.
        if is_opaque and (type_name := untagged.type_named(_text(item, "dtype"))):
            small_floats[name] = untagged.Memory(data.tobytes(), type_name, data.shape)
            return None
        return data

    is_plain = dtype.kind in "fiubc"
    if item.shape is not None and (is_plain or has_rows(dtype) or dtype.kind == "V"):
        found.add(name, read, is_alias or not is_plain)


def _attribute(found: Collector, name: str, item: Any, key: str) -> Any:
    attribute = item.attrs.get_id(key)
    found.reserve(attribute.shape, attribute.dtype.itemsize)
    if not attribute.dtype.hasobject:
        array = numpy.asarray(item.attrs[key])
        return array if array.size else None  # Keras writes an empty list of names as floats.
    if has_rows(attribute.dtype):
        array = numpy.zeros(attribute.shape, attribute.dtype)
        attribute.read(array, mtype=h5py.h5t.py_create(attribute.dtype))
        keep_rows(found, name, array)
    return None


def _text(item: Any, key: str) -> Any:
    if key in item.attrs and item.attrs.get_id(key).get_type().get_class() == h5py.h5t.STRING:
        return item.attrs[key]
    return None
