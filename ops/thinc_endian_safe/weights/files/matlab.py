"""MATLAB files before version 7.3, for reading. MATLAB's row and column vectors become 1-D."""

from pathlib import Path

import numpy
from scipy.io import loadmat, matlab, whosmat

from ...byteorder import orders_of
from . import Contents

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_CLASSES = {"double": "float64", "single": "float32", "logical": "bool"} | {n: n for n in _INTEGERS}


def read(path: Path) -> Contents:
    if matlab.matfile_version(str(path))[0] == 2:
        raise ValueError("a version 7.3 file is HDF5: give it the suffix .h5, or save it with -v7")
    stored, arrays, orders = loadmat(path, appendmat=False), {}, set()
    for name, _, matlab_class in whosmat(path, appendmat=False):
        array = stored[name]
        if matlab_class in _CLASSES and isinstance(array, numpy.ndarray):
            # MATLAB stores whole numbers in the smallest type. SciPy's own `mat_dtype` would
            # restore the class too, but drops imaginary parts.
            dtype = numpy.dtype(_CLASSES[matlab_class])
            dtype = numpy.result_type(dtype, "complex64") if array.dtype.kind == "c" else dtype
            is_vector = array.ndim == 2 and 1 in array.shape
            arrays[name] = (array.ravel() if is_vector else array).astype(dtype)
            orders |= orders_of(array.dtype)
    with path.open("rb") as file:
        declared = {b"IM": {"little"}, b"MI": {"big"}}.get(file.read(128)[126:])
    return Contents(arrays, {}, declared or orders)
