"""InMemoryLookupKB dumps its `contents` in the host's order, and trusts every count in them."""

import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from spacy import util
from spacy.kb import kb_in_memory

from ..atomic import replacing
from ..formats import kb
from .patches import Overlay, Patch, SetAttribute

_CONTENTS = "contents"
Handlers = dict[str, Callable[[Path], Any]]


def _to_disk(path: Path, writers: Handlers, exclude: Iterable[str]) -> Any:
    def write_little(destination: Path) -> None:
        with replacing(destination) as draft:
            writers[_CONTENTS](draft)
            data = draft.read_bytes()
            draft.write_bytes(kb.swapped(data, kb.read(data)))

    portable = {**writers, _CONTENTS: write_little} if sys.byteorder == "big" else writers
    return util.to_disk(path, portable, exclude)


def _from_disk(path: Path, readers: Handlers, exclude: Iterable[str]) -> Any:
    if _CONTENTS in exclude:
        return util.from_disk(path, readers, exclude)
    data = (path / _CONTENTS).read_bytes()
    layout = kb.read(data)
    # The checked contents go last, so that a fault in another file leaves the KB as it was.
    util.from_disk(path, readers, [*exclude, _CONTENTS])
    if layout.order in (sys.byteorder, "neutral"):
        del data, layout
        readers[_CONTENTS](path / _CONTENTS)
    else:
        with tempfile.NamedTemporaryFile() as native:
            native.write(kb.swapped(data, layout))
            native.flush()
            del data, layout
            readers[_CONTENTS](Path(native.name))
    return path


def patches() -> list[Patch]:
    overlay = Overlay(kb_in_memory.util, to_disk=_to_disk, from_disk=_from_disk)
    return [SetAttribute(kb_in_memory, "util", overlay)]
