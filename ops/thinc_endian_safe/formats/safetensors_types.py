"""safetensors' types of number, which are all little-endian."""

from collections.abc import Callable
from typing import Any

from ..byteorder import made_native_in_place

_DTYPES = {f"{kind}{8 * size}": f"{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)}
_DTYPES |= {"F16": "f2", "F32": "f4", "F64": "f8", "C64": "c8", "BOOL": "b1", "BF16": "u2"}


def decode(name: str, entry: dict[str, Any], read: Callable[[str], Any]) -> Any:
    """The native array for an entry of the header. `read` takes a dtype, and gives its memory."""
    if entry["dtype"] not in _DTYPES:
        raise ValueError(f"{name} is of type {entry['dtype']}, which NumPy does not have")
    array = made_native_in_place(read("<" + _DTYPES[entry["dtype"]]))
    if entry["dtype"] == "BF16":  # The upper half of a float32.
        array = (array.astype("u4") << 16).view("f4")
    return array.reshape(entry["shape"])
