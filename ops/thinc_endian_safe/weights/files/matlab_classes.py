"""What both of MATLAB's formats share."""

from typing import Any

import numpy

from ...errors import UnreadableError

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = {"double": "float64", "single": "float32", "logical": "bool"} | {n: n for n in _INTEGERS}
WITHOUT_NUMBERS = ("char", "string", "function_handle", "datetime", "categorical", "missing")


def as_in_matlab(array: Any, dtype: Any) -> Any:
    """With the type of its class, whatever it was stored as. A row or a column becomes 1-D."""
    dtype = numpy.dtype(dtype).newbyteorder("=")
    dtype = numpy.result_type(dtype, "complex64") if array.dtype.kind == "c" else dtype
    is_vector = array.ndim == 2 and 1 in array.shape
    return (array.ravel() if is_vector else array).astype(dtype, copy=False)


def undocumented(matlab_class: str) -> UnreadableError:
    return UnreadableError(
        f"it is an object of class {matlab_class}, whose layout MathWorks does not publish. Save "
        "its numbers as plain arrays, such as with extractdata, gather or table2array."
    )
