"""InMemoryLookupKB dumps its `contents` in the host's order, and trusts every count in them."""

import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import srsly
from spacy.kb import InMemoryLookupKB

from ...disk.atomic import replacing
from ...formats import kb
from ...patching.patches import Patch, wrap


def _write_contents(original: Callable[..., Any], self: Any, file_path: Path) -> None:
    with replacing(file_path) as draft:
        original(self, draft)
        data = draft.read_bytes()
        draft.write_bytes(kb.swapped(data, kb.read(data)))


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
    # spaCy reads the strings last, when a fault in them would leave the KB half replaced.
    if "strings" not in exclude and Path(path).is_dir():
        srsly.read_json(Path(path) / "strings.json")
    return original(self, path, exclude)


def patches() -> list[Patch]:
    reading = [
        wrap(InMemoryLookupKB, "read_contents", _read_contents),
        wrap(InMemoryLookupKB, "from_disk", _from_disk),
    ]
    writing = [wrap(InMemoryLookupKB, "write_contents", _write_contents)]
    return reading + writing if sys.byteorder == "big" else reading
