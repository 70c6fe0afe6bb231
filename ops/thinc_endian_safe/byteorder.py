"""The one place that swaps arrays. An array that needs no swap comes back as it is."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy

T = TypeVar("T")

# The prefixes that NumPy and `struct` use for the values of `sys.byteorder`.
PREFIX = {"little": "<", "big": ">"}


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


def made_native_in_place(array: Any) -> Any:
    """For an array that nobody else holds: as `to_native`, without the copy."""
    if array.dtype.isnative:
        return array
    return array.byteswap(inplace=True).view(array.dtype.newbyteorder("="))


def _converted(array: Any, order: Any) -> Any:
    return array.astype(array.dtype.newbyteorder(order))


def swapped_words(data: Any, size: int) -> Any:
    """Untagged memory, with every word of `size` bytes reversed, as a new array of bytes."""
    return numpy.frombuffer(data, f">u{size}").astype(f"<u{size}").view("uint8")


def map_arrays(value: Any, convert: Callable[[Any], Any], _open: tuple[int, ...] = ()) -> Any:
    """`value`, with `convert` applied to the arrays inside its dicts, lists and tuples.

    A container is copied only if something in it changed.
    """
    if isinstance(value, numpy.ndarray):
        return convert(value)
    if type(value) not in (dict, list, tuple) or id(value) in _open:
        return value
    items = list(value.values()) if type(value) is dict else value
    mapped = [map_arrays(item, convert, (*_open, id(value))) for item in items]
    if all(new is old for new, old in zip(mapped, items)):
        return value
    return dict(zip(value, mapped)) if type(value) is dict else type(value)(mapped)


def orders_of(dtype: Any) -> set[str]:
    """The byte orders in a dtype: none for single bytes, and both for some structured ones."""
    opposite = {"little": ">", "big": "<"}
    return {order for order, prefix in opposite.items() if dtype != dtype.newbyteorder(prefix)}
