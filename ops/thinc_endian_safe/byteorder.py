"""The one place that swaps arrays. An array that needs no swap comes back as it is."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy

T = TypeVar("T")

# The prefixes that NumPy and `struct` use for the values of `sys.byteorder`.
PREFIX = {"little": "<", "big": ">"}
IS_BIG_ENDIAN = sys.byteorder == "big"
FOREIGN = "little" if IS_BIG_ENDIAN else "big"
_CONTAINERS = (dict, list, tuple)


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


def is_float32(value: Any) -> bool:
    """Whether this is an array of float32, in either byte order."""
    return isinstance(value, numpy.ndarray) and value.dtype.char == "f"


def map_arrays(value: Any, convert: Callable[[Any], Any], *, in_place: bool = False) -> Any:
    """`value`, with `convert` applied to the arrays inside its dicts, lists and tuples.

    Each object is visited once, and what was shared or linked stays so. A container is copied
    only if a changed array can be reached from it, and `in_place` spares dicts and lists that.
    """
    holders = _holders(value)
    new: dict[int, Any] = {}  # What takes the place of each object that changes, by its id.
    stale: dict[int, Any] = {}  # The containers whose items change.
    pending = []
    for item, _ in holders.values():
        if isinstance(item, numpy.ndarray) and (converted := convert(item)) is not item:
            new[id(item)] = converted
            pending.append(item)
    while pending:
        for holder in holders[id(pending.pop())][1]:
            if id(holder) not in stale:
                stale[id(holder)] = holder
                if type(holder) is tuple or not in_place:
                    pending.append(holder)

    mutable = [holder for holder in stale.values() if type(holder) is not tuple]
    new.update({id(holder): holder if in_place else holder.copy() for holder in mutable})
    _rebuild_tuples(stale, new)
    for holder in mutable:
        target = new[id(holder)]
        for key, item in list(holder.items() if type(holder) is dict else enumerate(holder)):
            target[key] = new.get(id(item), item)
    return new.get(id(value), value)


def _holders(root: Any) -> dict[int, tuple[Any, list[Any]]]:
    """Each array and container that `root` reaches, by id, with the containers that hold it."""
    found: dict[int, tuple[Any, list[Any]]] = {id(root): (root, [])}
    pending = [root] if type(root) in _CONTAINERS else []
    while pending:
        holder = pending.pop()
        for item in holder.values() if type(holder) is dict else holder:
            is_container = type(item) in _CONTAINERS
            if is_container or isinstance(item, numpy.ndarray):
                if id(item) not in found:
                    found[id(item)] = item, []
                    pending += [item] * is_container
                found[id(item)][1].append(holder)
    return found


def _rebuild_tuples(stale: dict[int, Any], new: dict[int, Any]) -> None:
    """Inner ones first. Any cycle passes through a dict or a list, which is in `new` already."""
    pending = [holder for holder in stale.values() if type(holder) is tuple]
    while pending:
        holder = pending.pop()
        if id(holder) in new:
            continue
        if inner := [item for item in holder if id(item) in stale and id(item) not in new]:
            pending += [holder, *inner]
        else:
            new[id(holder)] = tuple(new.get(id(item), item) for item in holder)


def orders_of(dtype: Any) -> set[str]:
    """The byte orders in a dtype: none for single bytes, and both for some structured ones."""
    opposite = {"little": ">", "big": "<"}
    return {order for order, prefix in opposite.items() if dtype != dtype.newbyteorder(prefix)}
