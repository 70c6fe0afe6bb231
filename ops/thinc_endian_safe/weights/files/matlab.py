"""MATLAB files before version 7.3, for reading."""

import io
import os
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy
from scipy import sparse
from scipy.io import loadmat, matlab, whosmat

from ...byteorder import orders_of
from ...errors import UnreadableError
from ...forks import in_a_child
from .contents import MAX_DEPTH, Collector, Contents, as_text, dense, expanded, joined
from .matlab_classes import DTYPES, WITHOUT_NUMBERS, as_in_matlab, undocumented


def read(path: Path) -> Contents:
    """SciPy's compiled reader trusts the file's tags."""
    return in_a_child(partial(_read, path), "its reader crashed on it")


def _read(path: Path) -> Contents:
    found = Collector(path.stat().st_size)
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of what we handle: see `_add`.
        declared = {b"IM": {"little"}, b"MI": {"big"}}.get(file.read(128)[126:])
        # Version 5 is split first, since SciPy gives every object the same name.
        for part in _variables(file, *declared) if declared else [file]:
            if declared and not _may_allocate(found, part):
                continue
            stored, typed = loadmat(part), loadmat(part, mat_dtype=True)
            for name in (name for name in stored if not name.startswith("__")):
                _add(found, name, stored[name], typed[name], 0)
    found.contents.orders, found.contents.from_matlab = declared or found.contents.orders, True
    return found.contents


def _variables(file: BinaryIO, order: Any) -> Iterator[BinaryIO]:
    """Each as a file of its own. After the header, each is a type, a length and its bytes."""
    file.seek(0)
    header = file.read(128)
    while tag := file.read(8):
        length = int.from_bytes(tag[4:], order)
        if length > os.fstat(file.fileno()).st_size - file.tell():
            raise ValueError("it ends inside a variable")
        yield io.BytesIO(header + tag + file.read(length))


def _may_allocate(found: Collector, variable: BinaryIO) -> bool:
    """Asked before SciPy allocates what the variable declares."""
    try:
        ((name, shape, matlab_class),) = whosmat(variable)
    except (TypeError, ValueError):  # An object has no shape.
        return True
    is_plain = matlab_class in DTYPES and matlab_class != "logical"  # Which may be sparse.
    if is_plain or matlab_class in ("cell", "struct"):
        item_size = numpy.dtype(DTYPES.get(matlab_class, "O")).itemsize
        found.add(name, partial(found.reserve, shape, item_size), incidental=not is_plain)
    return name not in found.contents.refused


def _add(found: Collector, name: str, stored: Any, typed: Any, depth: int) -> None:
    """MATLAB stores whole numbers in the smallest type. SciPy can restore their class, as in
    `typed`, but then drops imaginary parts."""
    if depth > MAX_DEPTH:
        found.refuse(name, UnreadableError(f"it is nested over {MAX_DEPTH} levels deep"), True)
    elif sparse.issparse(stored):
        found.add(name, partial(_densified, found, stored), incidental=True)
    elif isinstance(stored, matlab.MatlabOpaque):
        variable, _, matlab_class = (as_text(stored[0][at]) for at in range(3))
        if matlab_class not in WITHOUT_NUMBERS:
            found.refuse(name if depth else variable, undocumented(matlab_class), incidental=True)
    elif isinstance(stored, str):  # SciPy's word on a variable that it could not read.
        found.refuse(name, ValueError(stored), incidental=True)
    elif not isinstance(stored, numpy.ndarray) or isinstance(stored, matlab.MatlabFunction):
        return
    elif stored.dtype.kind in "fiubc":
        found.contents.orders |= orders_of(stored.dtype)
        found.add(name, partial(_numeric, found, stored, typed, depth), incidental=depth > 0)
    elif stored.dtype.hasobject:
        # A cell or a struct. MATLAB counts down the columns.
        for at, (one, other) in enumerate(zip(stored.ravel("F"), typed.ravel("F"))):
            place = name if stored.dtype.names and stored.size == 1 else joined(name, at)
            for field in stored.dtype.names or ():
                _add(found, joined(place, field), one[field], other[field], depth + 1)
            if not stored.dtype.names:
                _add(found, place, one, other, depth + 1)


def _numeric(found: Collector, stored: Any, typed: Any, depth: int) -> Any:
    if depth:
        found.reserve(stored.shape, typed.itemsize)
    return as_in_matlab(stored, typed.dtype)


def _densified(found: Collector, matrix: Any) -> Any:
    if matrix.format == "csc":
        places = matrix.indices, expanded(matrix.indptr, len(matrix.indices))
    else:
        places = matrix.row, matrix.col
    dtype = bool if matrix.dtype.kind == "b" else "float64"
    return as_in_matlab(dense(found, matrix.shape, places, as_in_matlab(matrix.data, dtype)), dtype)
