"""Reads one HDF5 dataset, unless that would reach beyond its file."""

from typing import Any

import h5py
import numpy

from ...errors import UnreadableError
from .contents import Collector


def data_of(found: Collector, dataset: Any) -> Any:
    if dataset.external or dataset.is_virtual:
        # HDF5 would look for those files by rules of its own, and fill what it lacks with zeros.
        raise UnreadableError("it keeps its data in other files, which are not followed")
    found.reserve(dataset.shape, dataset.dtype.itemsize)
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
