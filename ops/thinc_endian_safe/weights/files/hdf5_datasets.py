"""Reads one HDF5 dataset, unless that would reach beyond its file."""

import functools
import io
from typing import Any

import h5py
import numpy

from ...errors import UnreadableError
from .contents import Collector

# What a row of varying length counts for, as bytes. Each becomes an array with a name.
_ROW_COST = 4096


def data_of(found: Collector, dataset: Any) -> Any:
    if dataset.external or dataset.is_virtual:
        # HDF5 would look for those files by rules of its own, and fill what it lacks with zeros.
        raise UnreadableError("it keeps its data in other files, which are not followed")
    found.reserve(dataset.shape, _ROW_COST if has_rows(dataset.dtype) else dataset.dtype.itemsize)
    try:
        return numpy.asarray(dataset[...])
    except OSError:
        settings = dataset.id.get_create_plist()
        for number, *_ in map(settings.get_filter, range(settings.get_nfilters())):
            if not h5py.h5z.filter_avail(number):
                raise UnreadableError(
                    f"it is compressed with HDF5's filter {number}, which is not installed. "
                    "Importing hdf5plugin first adds the usual ones."
                ) from None
        raise


def has_rows(dtype: Any) -> bool:
    """Whether it holds rows of numbers of varying length."""
    if dtype.base.names:
        return any(has_rows(dtype.base[field]) for field in dtype.base.names)
    return isinstance(h5py.check_vlen_dtype(dtype.base), numpy.dtype)


def keep_rows(found: Collector, name: str, data: Any) -> None:
    """For data that holds Python objects, of which only such rows have numbers."""
    for field in data.dtype.names or ():
        keep_rows(found, f"{name}.{field}", data[field])
    if not data.dtype.hasobject:
        found.keep(name, data, incidental=True)
    elif has_rows(data.dtype) and not data.dtype.names:
        stored = h5py.check_vlen_dtype(data.dtype)
        is_mislabelled = not stored.isnative and _mislabels_foreign_rows()
        for number, row in enumerate(data.flat):
            keep_rows(found, f"{name}/{number}", row.view(stored) if is_mislabelled else row)


@functools.cache
def _mislabels_foreign_rows() -> bool:
    """h5py leaves such rows in the file's byte order, and calls them native."""
    foreign = numpy.dtype("f4").newbyteorder("S")
    with h5py.File(io.BytesIO(), "w") as file:
        dataset = file.create_dataset("probe", (1,), h5py.vlen_dtype(foreign))
        dataset[0] = numpy.ones(2, foreign)
        return bool(dataset[0][0] != 1)
