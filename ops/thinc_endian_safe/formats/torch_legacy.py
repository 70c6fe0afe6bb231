"""What `torch.save` wrote before PyTorch 1.6: five pickles, and then the storages.

The data is little-endian whichever host wrote it.
"""

import io
from typing import Any

from ..errors import UnreadableError
from . import inert_pickle, torch_tensors
from .torch_tensors import corrupt

# The first pickle is a fixed number.
_MARK = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"


def is_one(head: bytes) -> bool:
    return head[:1] == b"\x80" and _MARK in head[:24]


class Checkpoint:
    """It has the part of `torch_zip.Checkpoint` that reading any checkpoint needs."""

    records_its_order = True

    def __init__(self, data: Any) -> None:
        head = io.BytesIO(data[: inert_pickle.MAX_BYTES])
        *_, pickled, keys = (inert_pickle.parse_next(head) for _ in range(5))
        self._root, self._storages, at = pickled.value, {}, head.tell()
        types = torch_tensors.storage_types(pickled)
        # An untyped storage counts its bytes.
        declared = torch_tensors.storages(pickled)
        untyped = {key for key, name in declared.items() if name == torch_tensors.UNTYPED}
        for key in getattr(keys.value, "items", ()):
            if type(key) is not str or key not in types:
                raise corrupt("it lists a storage that no tensor has")
            code = "u1" if key in untyped else torch_tensors.word_code(types[key])
            if not code:
                raise UnreadableError(f"the size of a {types[key]!r} storage is not known")
            width = int(code[-1]) * (1 + (key not in untyped and types[key].startswith("complex")))
            start = at + 8
            at = start + width * int.from_bytes(data[at:start], "little")
            if at > len(data):
                raise corrupt("it ends too soon")
            self._storages[key] = memoryview(data)[start:at]

    def order(self) -> str:
        return "little"

    def roots(self) -> dict[str, Any]:
        return {"data": self._root}

    def storage(self, folder: str, key: str) -> Any:
        if key not in self._storages:
            raise corrupt(f"it has no storage {key!r}")
        return self._storages[key]
