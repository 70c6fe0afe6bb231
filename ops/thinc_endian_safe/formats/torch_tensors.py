"""How PyTorch's pickles describe tensors. A tensor is a view of a *storage*, which lies outside."""

import math
from typing import Any, NamedTuple

import numpy

from ..byteorder import PREFIX, to_native
from ..errors import UnreadableError
from . import plausibility, small_floats
from .inert_pickle import Built, Name, Outside, Parsed

UNTYPED = "Untyped"
_PLAIN = {Name("torch._utils", f"_rebuild_tensor{version}") for version in ("", "_v2")}
# For the types that came after storages stopped having one.
_WITH_TYPE = Name("torch._utils", "_rebuild_tensor_v3")
PARAMETERS = {Name("torch._utils", f"_rebuild_parameter{end}") for end in ("", "_with_state")}
STORAGE_TYPES = {
    **{"Float": "float32", "Double": "float64", "Half": "float16", "BFloat16": "bfloat16"},
    **{"Long": "int64", "Int": "int32", "Short": "int16", "Char": "int8", "Byte": "uint8"},
    **{"Bool": "bool", "ComplexFloat": "complex64", "ComplexDouble": "complex128"},
}
_QUANTIZED = {"QInt8": "int8", "QInt32": "int32"}
_QUANTIZED |= dict.fromkeys(("QUInt8", "QUInt4x2", "QUInt2x4"), "uint8")
_KNOWN = {*STORAGE_TYPES.values(), "uint16", "uint32", "uint64"}
_KNOWN |= {name for name in small_floats.BITS if name.startswith("float8")}


class View(NamedTuple):
    key: str
    type: str
    start: int
    shape: tuple[int, ...]
    steps: tuple[int, ...]
    flags: list[str]  # Such as "conj", for a change that is still to be made to the values.


def corrupt(cause: str) -> ValueError:
    return ValueError(f"the checkpoint is truncated or corrupt: {cause}")


def maker_of(value: Any) -> Name | None:
    return value.maker if type(value) is Built and type(value.maker) is Name else None


def storage_of(storage: Any) -> tuple[str, str]:
    """Its key and its type, which is PyTorch's own name for one that we do not know."""
    match storage:
        case Outside(("storage", Name(module, kind), str(key), _, int(), *rest)):
            if rest not in ([], [None]):
                raise UnreadableError("it is a slice of a storage, as PyTorch before 0.4 wrote")
            is_torchs = module in ("torch", "torch.storage") and kind.endswith("Storage")
            kind = kind[:-7] if is_torchs else f"{module[:99]}.{kind[:99]}"
            return key[:200], (STORAGE_TYPES | _QUANTIZED).get(kind, kind)
    raise corrupt("a tensor does not name its storage")


def is_a_class(value: Outside) -> bool:
    """Before PyTorch 1.6, the class of each module was saved with its source."""
    return type(value.identity) is tuple and value.identity[:1] == ("module",)


def storages(pickled: Parsed) -> dict[str, str]:
    """By key, the type that each says it has."""
    return dict(storage_of(each) for each in pickled.outside if not is_a_class(each))


def storage_types(pickled: Parsed) -> dict[str, str]:
    """By key, the type of the numbers in each."""
    types = storages(pickled)
    views = (view_of(each) for each in pickled.calls if maker_of(each) == _WITH_TYPE)
    return types | {view.key: view.type for view in views if view}


def word_code(type_name: str) -> str | None:
    """As `plausibility.code_of`, or None for a type whose width is not known."""
    if type_name in _KNOWN:
        return plausibility.code_of(type_name)
    return {"complex32": "f2", "float4_e2m1fn_x2": "u1"}.get(type_name)


def view_of(value: Any) -> View | None:
    """None unless this is a dense tensor, or a parameter that holds one."""
    if maker_of(value) in PARAMETERS and type(value.arguments) is tuple and value.arguments:
        value = value.arguments[0]
    if maker_of(value) not in (*_PLAIN, _WITH_TYPE):
        return None
    match value.arguments:
        case (storage, start, tuple(shape), tuple(steps), *rest) if len(shape) == len(steps) <= 32:
            if all(type(each) is int and 0 <= each < 2**48 for each in (start, *shape, *steps)):
                key, type_name = storage_of(storage)
                named = [each.name[:99] for each in rest if type(each) is Name]
                more = [each.items for each in rest[2:] if type(each) is Built]
                flags = [k for items in more for k, v in zip(items[::2], items[1::2]) if v is True]
                return View(key, (named or [type_name])[0], start, shape, steps, flags)
    raise corrupt("a tensor has an impossible shape")


def numbers(data: Any, type_name: str, order: str) -> Any:
    """A storage as a native array, which may be read-only. A small float is widened."""
    if type_name not in _KNOWN:
        raise UnreadableError(f"its type, {type_name!r}, has no counterpart in NumPy")
    dtype = numpy.dtype(PREFIX.get(order, "<") + small_floats.stored_as(type_name))
    stored = numpy.frombuffer(data, dtype, len(data) // dtype.itemsize)
    return small_floats.widened(to_native(stored), type_name)


def size_of(view: View, storage: Any) -> int:
    return math.prod(view.shape) * storage.itemsize


def as_array(view: View, storage: Any) -> Any:
    last = view.start + sum((size - 1) * step for size, step in zip(view.shape, view.steps))
    if 0 in view.shape:
        return numpy.empty(view.shape, storage.dtype)
    if last >= len(storage):
        raise corrupt("a tensor does not fit its storage")
    strides = [step * storage.itemsize for step in view.steps]
    start = view.start * storage.itemsize
    array: Any = numpy.ndarray(view.shape, storage.dtype, storage, start, strides)
    for flag in view.flags:
        if flag not in ("conj", "neg") or array.dtype.kind == "b":
            raise UnreadableError("it has a flag whose meaning is not known")
        array = numpy.asarray(array.conj() if flag == "conj" else -array)
    return array
