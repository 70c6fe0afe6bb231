"""The one place that swaps arrays. An array that needs no swap comes back as it is."""

from typing import Any, TypeVar

import numpy

T = TypeVar("T")


def to_native(value: T) -> T:
    """A copy of a foreign array in this host's byte order. Anything else is returned unchanged."""
    if isinstance(value, numpy.ndarray) and not value.dtype.isnative:
        return _converted(value, "=")
    return value


def to_little(value: T) -> T:
    """A little-endian copy of a big-endian array. Anything else is returned unchanged."""
    if isinstance(value, numpy.ndarray) and value.dtype != value.dtype.newbyteorder("<"):
        return _converted(value, "<")
    return value


def _converted(array: Any, order: Any) -> Any:
    return array.astype(array.dtype.newbyteorder(order))
