"""DocBin dumps its tokens and lengths in the host's order, and reads them back so."""

import sys
from collections.abc import Callable
from typing import Any

from ...formats import docbin
from ...patching.functions import Overlay, Redirect, copy_function, defined_in, unchanged
from ...patching.patches import Patch
from ..hook import BYTE_ORDER, Hook, Part


def _patches(module: Any) -> list[Patch]:
    def dump_little(message: dict[str, Any]) -> bytes:
        return module.srsly.msgpack_dumps(docbin.reordered(message, sys.byteorder, "little"))

    # spaCy's own methods still do the work, but take and give the message that we swap.
    read, write = defined_in(module, "DocBin.from_bytes"), defined_in(module, "DocBin.to_bytes")
    from_message = copy_function(
        read,
        zlib=Overlay(module.zlib, decompress=unchanged),
        srsly=Overlay(module.srsly, msgpack_loads=unchanged),
    )
    to_little_bytes = copy_function(write, srsly=Overlay(module.srsly, msgpack_dumps=dump_little))

    def from_bytes(original: Callable[..., Any], self: Any, bytes_data: bytes) -> Any:
        corpus = docbin.read(bytes_data)
        return from_message(self, docbin.reordered(corpus.message, corpus.order, sys.byteorder))

    def to_bytes(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> bytes:
        return to_little_bytes(*args, **kwargs)

    return [Redirect(read, from_bytes), Redirect(write, to_bytes)]


_FORMAT = {"spacy/tokens/_serialize.py": "DocBin.to_bytes DocBin.from_bytes"}

HOOK = Hook(
    "docbin",
    BYTE_ORDER,
    "DocBin corpora cross",
    [Part("spacy.tokens._serialize", _patches, _FORMAT)],
)
