"""The zip that `torch.save` writes: a pickle, and a file of raw memory for each *storage*.

A tensor is a view of a storage. PyTorch 2.1 and later add a `byteorder` record, and earlier
releases read and write the host's order without a word.
"""

import io
import math
import pickle
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy

from ..byteorder import PREFIX, swapped_words, to_little, to_native
from ..errors import ByteOrderError
from . import inert_pickle, lending, plausibility
from .inert_pickle import Built, Name, Outside

MAGIC = b"PK\3\4"
# A checkpoint may unpack to this many times its size, or to the floor if that is more.
MAX_GROWTH, GROWTH_FLOOR = 20, 2**26
MAX_TENSORS = 15_000
SCRIPT_CANNOT_CROSS = (
    "this TorchScript model cannot cross between byte orders, because a big-endian host with a "
    "PyTorch before 2.1 has a format of its own. Use PyTorch 2.1 or later there, or save the "
    "module with PyTorchWrapper."
)
_FIRST_ATTRIBUTE = pickle.NEWOBJ + pickle.EMPTY_DICT + pickle.MARK + pickle.BINUNICODE

# The allow-list: these three kinds of name, and the storages, are all that `arrays` accepts.
_DICTS = (inert_pickle.DICT, Name("collections", "OrderedDict"))
_TENSOR = Name("torch._utils", "_rebuild_tensor_v2")
_PARAMETER = Name("torch._utils", "_rebuild_parameter")
_DTYPES = {
    **{"Float": "f4", "Double": "f8", "Half": "f2", "Long": "i8", "Int": "i4", "Short": "i2"},
    **{"Char": "i1", "Byte": "u1", "Bool": "b1", "ComplexFloat": "c8", "ComplexDouble": "c16"},
}
# The numbers that each type of storage is made of. Complex ones are pairs.
_WORDS = _DTYPES | {"ComplexFloat": "f4", "ComplexDouble": "f8", "BFloat16": "bf2"}
_WORDS |= {"QInt8": "i1", "QUInt8": "u1", "QUInt4x2": "u1", "QUInt2x4": "u1", "QInt32": "i4"}


class _View(NamedTuple):
    entry: str
    kind: str
    start: int
    shape: tuple[int, ...]
    steps: tuple[int, ...]


class Checkpoint:
    """Every failure is a ValueError that names its cause."""

    def __init__(self, data: bytes, written_in: str | None = None) -> None:
        """`written_in` is the writer's byte order, if the caller knows it."""
        if data[:4] != MAGIC:
            raise ValueError("the checkpoint is not a zip, as PyTorch 1.6 and later write")
        self._data, self._written_in = data, written_in
        try:
            self._zip = zipfile.ZipFile(lending.ViewFile(data))
        except Exception as error:  # zipfile has many ways to fail.
            raise _corrupt(str(error)) from None
        self._entries = {each.filename.partition("/")[2]: each for each in self._zip.infolist()}
        self._limit = max(MAX_GROWTH * len(data), GROWTH_FLOOR)
        self._check_growth(sum(each.file_size for each in self._entries.values()))

    def order(self) -> str:
        """Little, big or neutral. Raises ByteOrderError."""
        if "byteorder" in self._entries:
            recorded = self._read("byteorder").decode("latin-1")
            if recorded not in PREFIX:
                raise _corrupt(f"its byte order is {recorded[:20]!r}")
            return recorded
        if self._written_in:
            return self._written_in
        if self.is_big_endian_script():
            return "big"
        words = self._words().items()
        order = plausibility.order_of((self._read(entry), code) for entry, code in words)
        if order == "unknown":
            raise ByteOrderError(
                "this PyTorch checkpoint does not record its byte order, and its numbers make as "
                "much sense in one as in the other. Load it on the kind of host that wrote it, "
                "and save it again with PyTorch 2.1 or later."
            )
        return order

    def is_big_endian_script(self) -> bool:
        """TorchScript's own pickler, before PyTorch 2.1, writes lengths in the host's order."""
        start = self._read("data.pkl")[:2000] if "constants.pkl" in self._entries else b""
        return _FIRST_ATTRIBUTE + b"\0\0" in start

    def check_whole(self) -> None:
        for entry in self._entries:
            self._read(entry)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: view.shape for name, view in self._views().items()}

    def arrays(self) -> dict[str, Any]:
        """A state dict as native arrays, which may be read-only. bfloat16 becomes float32."""
        views, prefix = self._views(), PREFIX.get(self.order(), "<")
        stored = {view.entry: view.kind for view in views.values()}
        storages = {entry: self._storage(entry, kind, prefix) for entry, kind in stored.items()}
        self._check_growth(
            sum(math.prod(v.shape) * storages[v.entry].itemsize for v in views.values())
        )
        return {name: _as_array(name, view, storages[view.entry]) for name, view in views.items()}

    def in_order(self, order: str) -> bytes:
        """The same checkpoint for a host of that order, whatever else its pickle holds."""
        if self.is_big_endian_script():
            if order == "big":
                return self._data
            raise ByteOrderError(SCRIPT_CANNOT_CROSS)
        is_right = self.order() in (order, "neutral")
        # Without the record, newer releases of PyTorch take it for little-endian.
        if is_right and (order == "little" or "byteorder" in self._entries):
            return self._data
        words = {} if is_right else self._words()

        def entries() -> Iterator[tuple[str, Any]]:
            for entry in self._entries:
                if entry in words:
                    yield entry, swapped_words(self._read(entry), int(words[entry][-1])).data
                elif entry != "byteorder":
                    yield entry, self._read(entry)
            yield "byteorder", order

        return _zipped(entries())

    def _check_growth(self, size: int) -> None:
        if size > self._limit:
            raise ValueError(
                f"the checkpoint would unpack to {size:,} bytes, and the limit for a file of "
                f"its size is {self._limit:,}"
            )

    def _read(self, entry: str) -> bytes:
        info = self._entries.get(entry)
        if info is None:
            raise _corrupt(f"it has no {entry[:80]!r}")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _corrupt("it is compressed in a way that PyTorch does not read")
        try:
            with self._zip.open(info) as file:
                return file.read(info.file_size + 1)  # Only reaching the end checks the CRC.
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise _corrupt(str(error) or "it ends too soon") from None
        except OverflowError:
            raise _corrupt("an entry lies outside it") from None

    def _parse(self, name: str) -> tuple[Any, list[Outside]]:
        data = self._read(f"{name}.pkl")
        try:
            return inert_pickle.parse(data)
        except ValueError as error:
            raise ValueError(f"cannot read the checkpoint: {error}") from None

    def _words(self) -> dict[str, str]:
        """For each storage of numbers wider than a byte, their type."""
        words = {}
        # TorchScript keeps a second pickle, with storages of its own.
        for folder in ("data", "constants")[: 1 + ("constants.pkl" in self._entries)]:
            for entry, kind in (_place(each, folder) for each in self._parse(folder)[1]):
                if kind not in _WORDS:
                    raise ByteOrderError(
                        f"the byte order of a PyTorch {kind[:40]!r} storage cannot be changed "
                        "here. Save its tensor as float32 or as one of the usual integers."
                    )
                words[entry] = _WORDS[kind]
        return {entry: code for entry, code in words.items() if code[-1] != "1"}

    def _views(self) -> dict[str, _View]:
        state = self._parse("data")[0]
        if _maker(state) not in _DICTS:
            raise _not_allowed("it", state)
        names, values = state.items[::2], state.items[1::2]
        if len(names) > MAX_TENSORS:
            raise ValueError(f"the checkpoint has more than the limit of {MAX_TENSORS:,} tensors")
        if len(names) != len(values) or any(type(name) is not str for name in names):
            raise _corrupt("the names of its tensors are not text")
        return {name: _view(name, value) for name, value in zip(names, values)}

    def _storage(self, entry: str, kind: str, prefix: str) -> Any:
        if kind not in _DTYPES and kind != "BFloat16":
            raise ValueError(f"the checkpoint holds a {kind[:40]!r} storage, which NumPy cannot")
        data, dtype = self._read(entry), numpy.dtype(prefix + _DTYPES.get(kind, "u2"))
        stored = to_native(numpy.frombuffer(data, dtype, len(data) // dtype.itemsize))
        return (stored.astype("u4") << 16).view("f4") if kind == "BFloat16" else stored


def _corrupt(cause: str) -> ValueError:
    return ValueError(f"the checkpoint is truncated or corrupt: {cause}")


def _maker(value: Any) -> Name | None:
    return value.maker if type(value) is Built and type(value.maker) is Name else None


def _not_allowed(what: str, value: Any) -> ValueError:
    kind = str(_maker(value) or type(value).__name__)[:200]
    return ValueError(f"the checkpoint is not a plain dict of tensors: {what} is a {kind!r}")


def _place(storage: Any, folder: str = "data") -> tuple[str, str]:
    """A storage's entry in the zip, and its type, such as "Float"."""
    match storage:
        case Outside(("storage", Name(module, kind), str(key), _, int())):
            is_torchs = module in ("torch", "torch.storage") and kind.endswith("Storage")
            return f"{folder}/{key[:200]}", kind[:-7] if is_torchs else f"{module[:99]}.{kind[:99]}"
    raise _corrupt("a tensor does not name its storage")


def _view(name: str, tensor: Any) -> _View:
    if _maker(tensor) == _PARAMETER and type(tensor.arguments) is tuple and tensor.arguments:
        tensor = tensor.arguments[0]
    if _maker(tensor) != _TENSOR:
        raise _not_allowed(repr(name[:200]), tensor)
    match tensor.arguments:
        # A seventh argument would say that the values are to be negated or conjugated.
        case (storage, start, tuple(shape), tuple(steps), _, _) if len(shape) == len(steps) <= 32:
            if all(type(each) is int and 0 <= each < 2**48 for each in (start, *shape, *steps)):
                return _View(*_place(storage), start, shape, steps)
    raise _corrupt(f"{name[:200]!r} has an impossible shape")


def _as_array(name: str, view: _View, storage: Any) -> Any:
    last = view.start + sum((size - 1) * step for size, step in zip(view.shape, view.steps))
    if 0 in view.shape:
        return numpy.empty(view.shape, storage.dtype)
    if last >= len(storage):
        raise _corrupt(f"{name[:200]!r} does not fit its storage")
    strides = [step * storage.itemsize for step in view.steps]
    return numpy.ndarray(view.shape, storage.dtype, storage, view.start * storage.itemsize, strides)


def write(arrays: Mapping[str, Any]) -> bytes:
    """A little-endian state dict, which PyTorch reads with `weights_only` too."""
    kinds = {numpy.dtype(code).name: kind for kind, code in _DTYPES.items()}
    empty_dict = _pickled(_DICTS[1]) + _pickled(()) + pickle.REDUCE
    index = [pickle.PROTO, b"\2", empty_dict]
    for key, (name, array) in enumerate(arrays.items()):
        kind = Name("torch", f"{kinds[array.dtype.name]}Storage")
        steps = tuple(math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim))
        index += [_pickled(name), _pickled(_TENSOR), pickle.MARK]
        index += [_pickled(("storage", kind, str(key), "cpu", array.size)), pickle.BINPERSID]
        index += [*map(_pickled, (0, array.shape, steps)), pickle.NEWFALSE, empty_dict]
        index += [pickle.TUPLE, pickle.REDUCE, pickle.SETITEM]

    def entries() -> Iterator[tuple[str, Any]]:
        yield "data.pkl", b"".join([*index, pickle.STOP])
        yield "byteorder", "little"
        for key, array in enumerate(arrays.values()):
            yield f"data/{key}", to_little(array).tobytes()
        yield "version", "3\n"

    return _zipped(entries())


def _pickled(value: Any) -> bytes:
    """By hand, because `pickle` writes only names that it can import."""
    if isinstance(value, Name):
        return pickle.GLOBAL + f"{value.module}\n{value.name}\n".encode()
    if isinstance(value, tuple):
        return pickle.MARK + b"".join(map(_pickled, value)) + pickle.TUPLE
    if isinstance(value, str):
        return pickle.BINUNICODE + struct.pack("<I", len(value.encode())) + value.encode()
    return pickle.LONG1 + struct.pack("<Bq", 8, value)


def _zipped(entries: Iterable[tuple[str, Any]]) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, data in entries:
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), data)
    return result.getvalue()
