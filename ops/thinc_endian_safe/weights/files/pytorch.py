"""What `torch.save` writes, for reading. Nothing that the file names is imported or called."""

import functools
import mmap
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import UnreadableError
from ...formats import pickled_numpy, torch_legacy, torch_tensors, torch_zip
from ...formats.inert_pickle import Built, Name, Outside
from ...formats.torch_tensors import maker_of
from .contents import Collector, Contents, dense, expanded, joined


def _names(text: str) -> set[Name]:
    return {Name(*each.rsplit(".", 1)) for each in text.split()}


# The allow-list. Any other call might give an array, and so is refused.
_MAPS = _names("builtins.dict collections.OrderedDict collections.defaultdict collections.Counter")
_LISTS = _names(
    """builtins.list builtins.set builtins.frozenset __builtin__.set __builtin__.frozenset
    collections.deque types.SimpleNamespace"""
)
_WITHOUT_ARRAYS = _names(
    """torch.Size torch.device torch.serialization._get_layout _codecs.encode numpy.dtype
    builtins.bytes builtins.bytearray builtins.complex builtins.slice builtins.range
    __builtin__.bytes __builtin__.bytearray __builtin__.complex __builtin__.slice __builtin__.xrange
    pathlib.PosixPath pathlib.WindowsPath pathlib._local.PosixPath pathlib._local.WindowsPath
    datetime.datetime datetime.date datetime.timedelta torch.jit._pickle.build_intlist
    torch.jit._pickle.build_doublelist torch.jit._pickle.build_boollist decimal.Decimal
    torch.nn.backends.thnn._get_thnn_function_backend"""
)
_WRAPPERS = _names("torch.jit._pickle.build_tensorlist torch.jit._pickle.restore_type_tag")
_SUBCLASS = Name("torch._tensor", "_rebuild_from_type_v2")
_SPARSE = Name("torch._utils", "_rebuild_sparse_tensor")
_LIBRARIES = {*sys.stdlib_module_names, "__builtin__", "torch", "numpy"}
_WHY_NOT = {
    "_rebuild_qtensor": "it is quantized. Save the result of its dequantize().",
    "_rebuild_meta_tensor_no_storage": "it is on the meta device, and so has no values",
}
# A whole module then gets the names of its state dict.
_MODULE_PARTS = ("_modules", "_parameters", "_buffers")


def is_one(head: bytes) -> bool:
    """The first entry of the zip is the pickle, or one of the storages."""
    is_zip = head.startswith(torch_zip.MAGIC)
    is_torchs = any(name in head[:400] for name in (b"/data.pkl", b"/data/0", b"/version"))
    return is_zip and is_torchs or torch_legacy.is_one(head)


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        head = file.read(512)
        if len(head) < 24:
            raise ValueError("it is too short for a checkpoint")
        if not (head.startswith(torch_zip.MAGIC) or torch_legacy.is_one(head)):
            raise UnreadableError("it is not a file that torch.save has written since PyTorch 0.2")
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    checkpoint = (torch_legacy if torch_legacy.is_one(head) else torch_zip).Checkpoint(data)
    if isinstance(checkpoint, torch_zip.Checkpoint) and not checkpoint.has_a_pickle:
        raise UnreadableError(
            "it is a zip of another kind than torch.save's, such as torch.export's"
        )
    found, order = Collector(len(data)), checkpoint.order()
    for folder, root in checkpoint.roots().items():
        prefix = "" if folder == "data" else folder
        _Reader(found, checkpoint, folder, order, path.stem).add(prefix, root, ())
    found.contents.orders.add(order)
    found.contents.order_is_inferred = not checkpoint.records_its_order
    return found.contents


class _Reader:
    def __init__(
        self, found: Collector, checkpoint: Any, folder: str, order: str, stem: str
    ) -> None:
        self._found, self._stem = found, stem

        @functools.cache
        def storage(key: str, type_name: str) -> Any:
            # A copy, since a file of the old format is read in place.
            data = bytearray(checkpoint.storage(folder, key))
            return torch_tensors.numbers(data, type_name, order)

        self._cached_storage = storage
        self._used: set[str] = set()

    def add(self, name: str, value: Any, above: tuple[int, ...]) -> None:
        if type(value) not in (Built, Outside, tuple) or id(value) in above:
            return
        self._found.visit(len(above))
        maker, above = maker_of(value), (*above, id(value))
        if type(value) is tuple or maker in _MAPS | _LISTS | _WRAPPERS or _is_instance(value):
            for step, inner in _parts(value):
                self.add(joined(name, step), inner, above)
        elif maker not in _WITHOUT_ARRAYS and not _names_a_class_or_member(value):
            self._found.add(name or self._stem, functools.partial(self._array, value))
            for attributes in _attributes(value):
                self.add(name or self._stem, attributes, above)

    def _from_storage(self, key: str, type_name: str, view: torch_tensors.View | None) -> Any:
        """Tied weights are copied, since training one in place would change the other."""
        storage = self._cached_storage(key, type_name)
        self._found.reserve(view.shape if view else storage.shape, storage.itemsize)
        array = torch_tensors.as_array(view, storage) if view else storage
        is_first = key not in self._used
        self._used.add(key)
        return array if is_first else array.copy()

    def _array(self, value: Any) -> Any:
        if type(value) is Outside:
            return self._from_storage(*torch_tensors.storage_of(value), None)
        maker = maker_of(value)
        if maker == _SUBCLASS and value.arguments[1] == Name("torch", "Tensor"):
            return self._array(Built(value.arguments[0], value.arguments[2]))
        if maker in torch_tensors.PARAMETERS:
            return self._array(value.arguments[0])
        if view := torch_tensors.view_of(value):
            return self._from_storage(view.key, view.type, view)
        if maker == _SPARSE:
            return self._densified(*value.arguments)
        if pickled_numpy.is_one(value):
            array = pickled_numpy.array_of(value)
            self._found.reserve(array.shape, array.itemsize)
            return array.copy(order="C")
        cause = f"it is made by calling {str(maker or 'an object')[:200]!r}, which is never done"
        raise UnreadableError(_WHY_NOT.get(maker.name if maker else "", cause))

    def _densified(self, layout: Any, parts: tuple[Any, ...]) -> Any:
        kind = layout.arguments[0]
        if kind == "torch.sparse_coo":
            indices, values, size = parts[:3]
            places, values = self._array(indices), self._array(values)
        elif kind in ("torch.sparse_csr", "torch.sparse_csc"):
            (starts, others, values), size = map(self._array, parts[:3]), parts[3]
            if starts.ndim > 1:
                raise UnreadableError("it is a batch of sparse matrices. Save its to_dense().")
            places = (expanded(starts, len(others)), others)[:: 1 if kind.endswith("csr") else -1]
        else:
            raise UnreadableError("it is sparse in blocks. Save its to_dense().")
        shape = size if type(size) is tuple else size.arguments[0]
        return dense(self._found, shape, places, values)


def _is_instance(value: Any) -> bool:
    """A program's own class, such as an enum or a kind of dict, is taken for what it is given."""
    if maker := maker_of(value):
        is_programs = maker.module.partition(".")[0] not in _LIBRARIES
        return value.is_instance or (is_programs and maker.name.lstrip("_")[:1].isupper())
    return type(value) is Built and value.is_instance


def _names_a_class_or_member(value: Any) -> bool:
    """The old format keeps a module's class outside, and some Pythons pickle an enum by name."""
    if type(value) is Outside:
        return torch_tensors.is_a_class(value)
    match value.maker, value.arguments:
        case Name("builtins" | "__builtin__", "getattr"), (Name(), str()):
            return True
    return False


def _attributes(value: Any) -> list[Any]:
    """What has been set on a tensor or a parameter, which may be more tensors."""
    has_state = maker_of(value) in (_SUBCLASS, *torch_tensors.PARAMETERS)
    return list(value.arguments[3:]) if has_state and type(value.arguments) is tuple else []


def _parts(value: Any) -> Iterator[tuple[Any, Any]]:
    """What a container or an object holds, each with its step in a name."""
    if type(value) is tuple:
        yield from enumerate(value)
        return
    maker, items = maker_of(value), value.items
    arguments = value.arguments if type(value.arguments) is tuple else ()
    if maker in _MAPS or (_is_instance(value) and value.has_keys):
        # Python 2 passed an OrderedDict its pairs.
        for first in (each for each in arguments[:1] if type(each) is Built):
            pairs = (each.items if type(each) is Built else each for each in first.items)
            items = items + (first.items if first.has_keys else [x for pair in pairs for x in pair])
        for at, (key, inner) in enumerate(zip(items[::2], items[1::2])):
            step = key if type(key) in (str, int, float, bool) else f"#{at}"
            yield "" if step in _MODULE_PARTS else step, inner
            yield f"#{at}.key", key
    else:
        yield from enumerate(items)
        yield from enumerate(arguments) if _is_instance(value) else (("", a) for a in arguments[:1])
    yield "", value.state
