"""MATLAB 7.3, for reading. It is HDF5, with each array's axes in reverse order."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy

from ...byteorder import orders_of
from ...errors import UnreadableError
from .contents import Collector, Contents, as_text, dense, expanded
from .hdf5_datasets import data_of
from .matlab_classes import DTYPES, WITHOUT_NUMBERS, as_in_matlab, undocumented


def read(path: Path) -> Contents:
    is_named_matlab = path.suffix.lower() == ".mat"
    reader = _Reader(Collector(path.stat().st_size), "." if is_named_matlab else "/")
    with h5py.File(path, "r") as file:
        # The others hold what cells and objects refer to.
        for name in (name for name in file if not name.startswith("#")):
            reader.add_member(name, file, name, depth=0, incidental=False)
    reader.found.contents.from_matlab = True
    return reader.found.contents


class _Reader:
    def __init__(self, found: Collector, joint: str) -> None:
        self.found, self._joint = found, joint

    def add_member(self, name: str, group: Any, key: str, depth: int, incidental: bool) -> None:
        if isinstance(group.get(key, getlink=True), h5py.HardLink):
            self._add(name, group[key], depth, incidental)
        else:
            error = UnreadableError("it is a link, which MATLAB never writes")
            self.found.refuse(name, error, incidental=True)

    def _add(self, name: str, item: Any, depth: int, incidental: bool) -> None:
        self.found.visit(depth)
        matlab_class = _class_of(item)
        if matlab_class in WITHOUT_NUMBERS or matlab_class == "canonical empty":
            return
        if "MATLAB_sparse" in item.attrs:
            self.found.add(name, partial(self._densified, item), incidental=True)
        elif isinstance(item, h5py.Group):
            self._add_struct(name, item, depth + 1, incidental)
        elif item.dtype.hasobject:
            for at, target in enumerate(self._targets(item)):
                self._add(f"{name}{self._joint}{at}", target, depth + 1, incidental=True)
        elif matlab_class in DTYPES or not matlab_class:
            self.found.add(name, partial(self._numeric, item), incidental or bool(item.dtype.names))
        elif "MATLAB_empty" not in item.attrs:
            self.found.refuse(name, undocumented(matlab_class), incidental=True)

    def _add_struct(self, name: str, group: Any, depth: int, incidental: bool) -> None:
        for key in group:
            is_own = isinstance(group.get(key, getlink=True), h5py.HardLink)
            field = group[key] if is_own else None
            # In an array of structs, each field is a table of references that has no class.
            if isinstance(field, h5py.Dataset) and field.dtype.hasobject and not _class_of(field):
                for at, target in enumerate(self._targets(field)):
                    place = self._joint.join([name, str(at), key])
                    self._add(place, target, depth, incidental=True)
            else:
                self.add_member(f"{name}{self._joint}{key}", group, key, depth, incidental)

    def _targets(self, dataset: Any) -> Any:
        """In MATLAB's order, which is down the columns."""
        items = data_of(self.found, dataset).flat
        return (dataset.file[each] for each in items if isinstance(each, h5py.Reference) and each)

    def _values(self, dataset: Any) -> Any:
        data = data_of(self.found, dataset)
        self.found.contents.orders |= orders_of(data.dtype)
        if data.dtype.names != ("real", "imag"):
            return data
        values = data["real"].astype(numpy.result_type(data["real"].dtype, "complex64"))
        values.imag = data["imag"]
        return values

    def _numeric(self, dataset: Any) -> Any:
        values, matlab_class = self._values(dataset), _class_of(dataset)
        if not matlab_class:  # Another program added it, in HDF5's own order.
            return values
        if dataset.attrs.get("MATLAB_empty"):  # It holds its shape instead.
            values = numpy.empty(0).reshape(values.tolist()).T
        return as_in_matlab(values.T, DTYPES[matlab_class])

    def _densified(self, group: Any) -> Any:
        if any(not isinstance(group.get(key, getlink=True), h5py.HardLink) for key in group):
            raise UnreadableError("it holds a link, which MATLAB never writes")
        # Without values there is neither `ir` nor `data`.
        starts, rows, values = (
            self._values(group[key]) if key in group else numpy.empty(0)
            for key in ("jc", "ir", "data")
        )
        count, dtype = int(starts[-1]), DTYPES[_class_of(group)]
        shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
        places = rows[:count], expanded(starts, len(rows[:count]))
        values = as_in_matlab(values[:count], dtype)
        return as_in_matlab(dense(self.found, shape, places, values), dtype)


def _class_of(item: Any) -> str:
    return as_text(item.attrs.get("MATLAB_class", ""))
