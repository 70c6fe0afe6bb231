"""What a file of weights holds, and the limits that every reader keeps to."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy

from ...errors import ByteOrderError, UnreadableError

# Sparse, chunked and linked data can declare any size. gzip shrinks zeros about a thousand times.
ALWAYS_ALLOWED, MAX_GROWTH = 256 * 2**20, 2000
MAX_DEPTH = 64
# Places may be reached in many ways, through links or shared containers.
ALWAYS_VISITED = 100_000


@dataclass
class Contents:
    arrays: dict[str, Any] = field(default_factory=dict)  # In the order that the library gave.
    metadata: dict[str, str] = field(default_factory=dict)
    orders: set[str] = field(default_factory=set)  # Of the file, where the arrays do not show it.
    refused: dict[str, Exception] = field(default_factory=dict)
    # Names that a load may leave unused, such as a graph's constants.
    incidental: set[str] = field(default_factory=set)
    data_files: set[Path] = field(default_factory=set)  # Raw memory that lies beside it.
    from_matlab: bool = False
    order_is_inferred: bool = False

    def weights(self) -> dict[str, Any]:
        return {name: each for name, each in self.arrays.items() if name not in self.incidental}

    def why_refused(self, name: str) -> str:
        error = self.refused[name]
        cause = cause_of(error)
        said = name + cause[2:] if cause.startswith("it ") else f"{name}: {cause}"
        return f"{'unreadable' if is_sound(error) else 'corrupt'}: {said}"


def is_sound(error: Exception) -> bool:
    """Whether the data that gave this error may be as it was written."""
    return isinstance(error, (UnreadableError, ByteOrderError, MemoryError, OverLimit))


def cause_of(error: Exception) -> str:
    return str(error) or type(error).__name__


class OverLimit(Exception):
    """It ends the reading of a whole file."""


class Collector:
    """One array that cannot be read does not keep the others from being read."""

    def __init__(self, file_size: int) -> None:
        self.contents = Contents()
        self._size, self._visits = file_size, 0
        self._numbers: dict[str, Iterable[int]] = defaultdict(lambda: itertools.count(2))
        # Apart, so that incidental arrays never crowd the others out.
        self._used, self._is_incidental = {False: 0, True: 0}, False

    def add(self, name: str, read: Callable[[], Any], incidental: bool = False) -> None:
        """`read` gives the array, or None if it is not numeric."""
        self._is_incidental = incidental
        try:
            array = read()
        except (PermissionError, OverLimit):
            raise
        except Exception as error:  # Each library has its own exceptions for damage.
            self.refuse(name, error, incidental)
        else:
            self.keep(name, array, incidental)

    def refuse(self, name: str, error: Exception, incidental: bool = False) -> None:
        self.contents.refused[self._claim(name, incidental)] = error.with_traceback(None)

    def merge(self, other: Contents, incidental: bool = False) -> None:
        for name, array in other.arrays.items():
            self.keep(name, array, incidental or name in other.incidental)
        for name, error in other.refused.items():
            self.refuse(name, error, incidental or name in other.incidental)
        self.contents.orders |= other.orders
        self.contents.from_matlab |= other.from_matlab

    def reserve(self, shape: Sequence[int], item_size: int) -> None:
        """Before an array is made that the file does not store in full."""
        size, limit = math.prod(shape) * item_size, max(ALWAYS_ALLOWED, MAX_GROWTH * self._size)
        if self._used[self._is_incidental] + size > limit:
            raise UnreadableError(
                f"it declares far more data than the file stores: with its {size:,} bytes, the "
                f"arrays pass the limit of {limit:,}"
            )
        self._used[self._is_incidental] += size

    def count_another_file(self, size: int) -> None:
        self._size += size

    def visit(self, depth: int) -> None:
        self._visits += 1
        if depth > MAX_DEPTH:
            raise OverLimit(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        if self._visits > (limit := max(ALWAYS_VISITED, self._size // 16)):
            raise OverLimit(f"its links lead to more than the limit of {limit:,} places")

    def keep(self, name: str, array: Any, incidental: bool = False) -> None:
        if array is None:
            return
        if array.dtype.kind in "fiubc":
            self.contents.arrays[self._claim(name, incidental)] = array
        elif array.dtype.names:
            for column in array.dtype.names:
                self.keep(f"{name}.{column}", array[column], incidental=True)
        elif array.dtype.kind == "V" and array.itemsize <= 4:
            cause = "it is opaque, perhaps a small float, and the file does not say of which type"
            self.refuse(name, UnreadableError(cause), incidental=True)

    def _claim(self, name: str, incidental: bool) -> str:
        """A name that is taken gets a number. An incidental array gives way to another."""
        contents = self.contents
        if self._is_taken(name):
            numbered = (f"{name}#{number}" for number in self._numbers[name])
            other = next(each for each in numbered if not self._is_taken(each))
            if incidental or name not in contents.incidental:
                name = other
            else:
                table: Any = contents.arrays if name in contents.arrays else contents.refused
                table[other] = table.pop(name)
                contents.incidental ^= {name, other}
        contents.incidental.update([name] * incidental)
        return name

    def _is_taken(self, name: str) -> bool:
        return name in self.contents.arrays or name in self.contents.refused


def as_text(name: Any) -> str:
    """A file may have any bytes in a name."""
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else str(name)


def joined(*steps: Any) -> str:
    return ".".join(str(step) for step in steps if step != "")


def dense(found: Collector, shape: Sequence[int], places: Iterable[Any], values: Any) -> Any:
    """The array that has `values` at `places`, one array of indices for each of its first axes."""
    found.reserve(shape, values.itemsize)
    indices = tuple(numpy.asarray(each).astype("i8") for each in places)
    for each, size in zip(indices, shape):
        if each.shape != values.shape[:1] or each.size and not 0 <= each.min() <= each.max() < size:
            raise ValueError("the indices of a sparse array do not fit it")
    array = numpy.zeros(shape, values.dtype.newbyteorder("="))
    numpy.add.at(array, indices, values)
    return array


def expanded(starts: Any, count: int) -> Any:
    """The row of each of `count` values, from where each row starts, as in CSR."""
    lengths = numpy.diff(numpy.asarray(starts).astype("i8"))
    if lengths.size and not 0 <= lengths.min() <= lengths.max() <= count or lengths.sum() != count:
        raise ValueError("the indices of a sparse array do not fit it")
    return numpy.repeat(numpy.arange(len(lengths)), lengths)
