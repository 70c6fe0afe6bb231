"""InMemoryLookupKB dumps its `contents` in the host's order, and trusts every count in them."""

import struct
import sys
from collections.abc import Collection
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ...byteorder import FOREIGN, IS_BIG_ENDIAN, PREFIX
from ...disk import memory
from ...disk.atomic import replacing
from ...errors import ByteOrderError
from ...formats import kb
from ...patching.patches import Original, wrap
from ..hook import Part, Reader

# From stock spaCy on x86: the hashes of the entity a and of its alias b.
_A, _B = 11901859001352538922, 15598372446745583797


def _write_contents(original: Original, self: Any, file_path: Path) -> None:
    path = Path(file_path)
    with nullcontext(path) if memory.holds(path) else replacing(path) as draft:
        original(self, draft)
        data = draft.read_bytes()
        try:
            layout = kb.read(data)
        except ByteOrderError:  # spaCy does not notice when a write fails.
            raise OSError(f"{file_path} was not written whole. Is the disk full?") from None
        if layout.order == "big":
            draft.write_bytes(kb.swapped(data, layout))


def _read_contents(original: Original, self: Any, file_path: Path) -> Any:
    data = Path(file_path).read_bytes()
    layout = kb.read(data)
    if layout.order in (sys.byteorder, "neutral"):
        del data, layout
        return original(self, file_path)
    with memory.file(kb.swapped(data, layout)) as native:
        del data, layout
        return original(self, _sure_to_open(native))


def _is_big(self: Any, file_path: Path) -> bool:
    return kb.read(Path(file_path).read_bytes()).order == "big"


def _from_disk(original: Original, self: Any, path: Any, exclude: Collection[str] = ()) -> Any:
    import srsly

    # spaCy reads the strings last, when a fault in them would leave the KB half replaced.
    if "strings" not in exclude and Path(path).is_dir():
        srsly.read_json(Path(path) / "strings.json")
    return original(self, path, exclude)


def _known_contents(order: str) -> bytes:
    entity, alias = (_A, 12, 0), (_B, 1, 1, 0.75)
    return struct.pack(PREFIX[order] + "qq 2f Qfi q Qqqf", 1, 2, 0.5, -1.25, *entity, 1, *alias)


def _sure_to_open(path: Path) -> Path:
    """With no descriptor to spare, spaCy's writer hides the cause and its reader crashes.

    The reader also crashes if a signal's handler raises before the file is open.
    """
    path.open("rb").close()
    without_python = staticmethod(partial(bytes, bytes(path)))
    return type("Path", (type(path),), {"__bytes__": without_python})(path)


def _new(module: Any, contents: bytes | None = None) -> Any:
    from spacy.vocab import Vocab

    known = module.InMemoryLookupKB(Vocab(strings=["a", "b"]), entity_vector_length=2)
    if contents:
        with memory.file(contents) as path:
            known.read_contents(_sure_to_open(path))
    return known


def reads(module: Any, order: str = FOREIGN) -> bool:
    # A count that is misread could crash the process, so the first file has none.
    if _new(module, struct.pack(PREFIX[order] + "3q", 0, 3, 0)).entity_vector_length != 3:
        return False
    (found,) = _new(module, _known_contents(order)).get_alias_candidates("b")
    facts = found.entity_, found.entity_freq, list(found.entity_vector), found.prior_prob
    return facts == ("a", 12, [0.5, -1.25], 0.75)


def writes(module: Any) -> bool:
    known = _new(module)
    known.add_entity("a", 12, [0.5, -1.25])
    known.add_alias("b", ["a"], [0.75])
    with memory.file() as path:
        known.write_contents(_sure_to_open(path))
        return path.read_bytes() == _known_contents("little")


_READING = [
    wrap("InMemoryLookupKB.read_contents", Reader(_read_contents, _is_big)),
    wrap("InMemoryLookupKB.from_disk", _from_disk),
]
_WRITING = [
    wrap("InMemoryLookupKB.write_contents", _write_contents),
    wrap("InMemoryLookupKB.to_disk"),
]

SUMMARY = "knowledge bases on disk cross"
PARTS = [Part("spacy.kb", _READING, "reading knowledge bases", reads)]
if IS_BIG_ENDIAN:
    PARTS.append(Part("spacy.kb", _WRITING, "writing knowledge bases", writes))
