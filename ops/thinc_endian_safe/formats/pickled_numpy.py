"""The NumPy arrays that a pickle describes, made without running it."""

import re
from typing import Any

import numpy

from ..errors import UnreadableError
from . import npy
from .inert_pickle import Built, Name

_MODULE = re.compile(r"numpy\._?core\.(multiarray|numeric)")


def is_one(value: Built) -> bool:
    maker = value.maker
    is_numpys = type(maker) is Name and _MODULE.fullmatch(maker.module)
    return bool(is_numpys) and maker.name in ("_reconstruct", "scalar", "_frombuffer")


def array_of(value: Built) -> Any:
    """An array of text comes back empty, and so counts as not numeric."""
    if value.maker.name == "scalar":
        (described, data), shape, is_fortran = value.arguments, (), False
    elif value.maker.name == "_frombuffer":
        data, described, shape, order, *axes = value.arguments
        if any(axes):
            raise UnreadableError("its axes are stored in an order that is not read")
        is_fortran = order == "F"
    else:
        *_, shape, described, is_fortran, data = value.state
    code, prefix = described.arguments[0], described.state[1]
    if code[0] in "SUMm":
        return numpy.empty(0, "U1")
    if not re.fullmatch(r"[fiubc]\d+", code):
        raise UnreadableError("it is a NumPy array of objects or records, which are not unpickled")
    dtype = numpy.dtype(prefix + code)
    npy.refuse_foreign_long_double(dtype)
    if type(data) is Built:  # Protocol 2 writes bytes as a call that encodes text.
        data = data.arguments[0] if data.arguments else b""
    memory = data.encode("latin-1") if type(data) is str else data
    return numpy.frombuffer(memory, dtype).reshape(shape, order="F" if is_fortran else "C")
