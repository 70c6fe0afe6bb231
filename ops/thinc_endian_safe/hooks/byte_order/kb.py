"""InMemoryLookupKB dumps its `contents` in the host's order, and trusts every count in them."""

import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from ...disk.atomic import replacing
from ...errors import ByteOrderError
from ...formats import kb
from ...patching.patches import Patch, wrap
from ..hook import BYTE_ORDER, Hook, Part


def _write_contents(original: Callable[..., Any], self: Any, file_path: Path) -> None:
    with replacing(Path(file_path)) as draft:
        original(self, draft)
        data = draft.read_bytes()
        try:
            layout = kb.read(data)
        except ByteOrderError:  # spaCy does not notice when a write fails.
            raise OSError(f"{file_path} was not written whole. Is the disk full?") from None
        draft.write_bytes(kb.swapped(data, layout))


def _read_contents(original: Callable[..., Any], self: Any, file_path: Path) -> Any:
    data = Path(file_path).read_bytes()
    layout = kb.read(data)
    if layout.order in (sys.byteorder, "neutral"):
        del data, layout
        return original(self, file_path)
    with tempfile.NamedTemporaryFile() as native:
        native.write(kb.swapped(data, layout))
        native.flush()
        del data, layout
        return original(self, Path(native.name))


def _from_disk(
    original: Callable[..., Any], self: Any, path: Any, exclude: Collection[str] = ()
) -> Any:
    import srsly

    # spaCy reads the strings last, when a fault in them would leave the KB half replaced.
    if "strings" not in exclude and Path(path).is_dir():
        srsly.read_json(Path(path) / "strings.json")
    return original(self, path, exclude)


def _patches(module: Any) -> list[Patch]:
    patches = [
        wrap(module.InMemoryLookupKB, "read_contents", _read_contents),
        wrap(module.InMemoryLookupKB, "from_disk", _from_disk),
    ]
    if sys.byteorder == "big":
        patches.append(wrap(module.InMemoryLookupKB, "write_contents", _write_contents))
    return patches


_FORMAT = {
    "spacy/kb/kb_in_memory.pyx": "InMemoryLookupKB.write_contents InMemoryLookupKB.read_contents "
    "Writer Reader"
}

HOOK = Hook(
    "kb",
    BYTE_ORDER,
    "knowledge bases on disk cross",
    [Part("spacy.kb.kb_in_memory", _patches, _FORMAT)],
)
