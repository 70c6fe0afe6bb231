"""DocBin dumps its tokens and lengths in the host's order, and reads them back so."""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import srsly
from spacy.tokens import DocBin

from ...formats import docbin
from ...patching.patches import Overlay, Patch, copy_function, unchanged, wrap


def _dump_little(message: dict[str, Any]) -> bytes:
    return srsly.msgpack_dumps(docbin.reordered(message, sys.byteorder, "little"))


def patches() -> list[Patch]:
    # spaCy's own methods still do the work, but take and give the message that we swap.
    from_message = copy_function(
        DocBin.from_bytes,
        zlib=Overlay(zlib, decompress=unchanged),
        srsly=Overlay(srsly, msgpack_loads=unchanged),
    )
    to_little_bytes = copy_function(
        DocBin.to_bytes, srsly=Overlay(srsly, msgpack_dumps=_dump_little)
    )

    def from_bytes(original: Callable[..., Any], self: Any, bytes_data: bytes) -> Any:
        corpus = docbin.read(bytes_data)
        return from_message(self, docbin.reordered(corpus.message, corpus.order, sys.byteorder))

    return [
        wrap(DocBin, "from_bytes", from_bytes),
        wrap(DocBin, "to_bytes", lambda original, self: to_little_bytes(self)),
    ]
