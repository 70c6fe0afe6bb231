"""The zip that `torch.save` writes: a pickle, and a file of raw memory for each *storage*.

PyTorch 2.1 and later add a `byteorder` record, and earlier
releases read and write the host's order without a word.
"""

import io
import math
import pickle
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

import numpy

from ..byteorder import PREFIX, swapped_words
from ..errors import ByteOrderError, UnreadableError
from . import in_place, inert_pickle, plausibility, torch_tensors
from .inert_pickle import Name, Parsed
from .torch_tensors import View, corrupt, maker_of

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

_DICTS = (inert_pickle.DICT, Name("collections", "OrderedDict"))
_TENSOR = Name("torch._utils", "_rebuild_tensor_v2")


class Checkpoint:
    """Every failure is a ValueError that names its cause."""

    def __init__(self, data: Any, written_in: str | None = None) -> None:
        """`written_in` is the writer's byte order, if the caller knows it."""
        if data[:4] != MAGIC:
            raise ValueError("the checkpoint is not a zip, as PyTorch 1.6 and later write")
        self._data, self._written_in = data, written_in
        try:
            self._zip = zipfile.ZipFile(in_place.ViewFile(data))
        except Exception as error:  # zipfile has many ways to fail.
            raise corrupt(str(error)) from None
        self._entries = {each.filename.partition("/")[2]: each for each in self._zip.infolist()}
        # PyTorch can be told to skip the checksums.
        if not any(each.CRC for each in self._entries.values()):
            for each in self._entries.values():
                each.CRC = None  # type: ignore[assignment]
        self.has_a_pickle = "data.pkl" in self._entries
        self.records_its_order = "byteorder" in self._entries
        self._limit = max(MAX_GROWTH * len(data), GROWTH_FLOOR)
        self._check_growth(sum(each.file_size for each in self._entries.values()))

    def order(self) -> str:
        """Little, big or neutral. Raises ByteOrderError."""
        if "byteorder" in self._entries:
            recorded = self._read("byteorder").decode("latin-1")
            if recorded not in PREFIX:
                raise corrupt(f"its byte order is {recorded[:20]!r}")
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
        """A plain state dict as native arrays, which may be read-only."""
        views, order = self._views(), self.order()
        storages = {
            (key, kind): torch_tensors.numbers(self.storage("data", key), kind, order)
            for key, kind in dict.fromkeys(view[:2] for view in views.values())
        }
        self._check_growth(sum(torch_tensors.size_of(v, storages[v[:2]]) for v in views.values()))
        return {name: torch_tensors.as_array(v, storages[v[:2]]) for name, v in views.items()}

    def roots(self) -> dict[str, Any]:
        """What each pickle describes, by the folder of its storages."""
        return {folder: self._parse(folder).value for folder in self._folders()}

    def storage(self, folder: str, key: str) -> bytes:
        return self._read(f"{folder}/{key}")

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
            raise UnreadableError(
                f"the checkpoint would unpack to {size:,} bytes, and the limit for a file of "
                f"its size is {self._limit:,}"
            )

    def _read(self, entry: str) -> bytes:
        info = self._entries.get(entry)
        if info is None:
            raise corrupt(f"it has no {entry[:80]!r}")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise corrupt("it is compressed in a way that PyTorch does not read")
        try:
            with self._zip.open(info) as file:
                return file.read(info.file_size + 1)  # Only reaching the end checks the CRC.
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise corrupt(str(error) or "it ends too soon") from None
        except OverflowError:
            raise corrupt("an entry lies outside it") from None

    def _parse(self, name: str) -> Parsed:
        data = self._read(f"{name}.pkl")
        try:
            return inert_pickle.parse(data)
        except ValueError as error:
            raise type(error)(f"cannot read the checkpoint: {error}") from None

    def _folders(self) -> list[str]:
        """TorchScript keeps a second pickle, with storages of its own."""
        return ["data", *["constants"] * ("constants.pkl" in self._entries)]

    def _words(self) -> dict[str, str]:
        """For each storage of numbers wider than a byte, their type."""
        words = {}
        for folder in self._folders():
            for key, kind in torch_tensors.storage_types(self._parse(folder)).items():
                if not (code := torch_tensors.word_code(kind)):
                    raise ByteOrderError(
                        f"the byte order of a PyTorch {kind[:40]!r} storage cannot be changed "
                        "here. Save its tensor as float32 or as one of the usual integers."
                    )
                words[f"{folder}/{key}"] = code
        return {entry: code for entry, code in words.items() if code[-1] != "1"}

    def _views(self) -> dict[str, View]:
        state = self._parse("data").value
        if maker_of(state) not in _DICTS:
            _refuse("it", state)
        names, values = state.items[::2], state.items[1::2]
        if len(names) > MAX_TENSORS:
            raise ValueError(f"the checkpoint has more than the limit of {MAX_TENSORS:,} tensors")
        if len(names) != len(values) or any(type(name) is not str for name in names):
            raise corrupt("the names of its tensors are not text")
        return {
            name: torch_tensors.view_of(value) or _refuse(repr(name[:200]), value)
            for name, value in zip(names, values)
        }


def _refuse(what: str, value: Any) -> NoReturn:
    kind = str(maker_of(value) or type(value).__name__)[:200]
    raise ValueError(f"the checkpoint is not a plain dict of tensors: {what} is a {kind!r}")


def write(arrays: Mapping[str, Any], order: str = "little", record_order: bool = True) -> bytes:
    """A state dict, which PyTorch reads with `weights_only` too."""
    kinds = {name: kind for kind, name in torch_tensors.STORAGE_TYPES.items()}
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
        if record_order:
            yield "byteorder", order
        for key, array in enumerate(arrays.values()):
            ordered = numpy.asarray(array, array.dtype.newbyteorder(PREFIX[order]))
            yield f"data/{key}", ordered.tobytes()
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
