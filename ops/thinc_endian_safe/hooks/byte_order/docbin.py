"""DocBin dumps its tokens and lengths in the host's order, and reads them back so."""

import struct
import sys
import zlib
from typing import Any

from ...byteorder import FOREIGN, IS_BIG_ENDIAN, PREFIX
from ...formats import docbin, msgpack
from ...patching.functions import redirect, unchanged, with_stand_ins
from ...patching.patches import Original, wrap
from .. import specimens
from ..hook import Part, Reader

_TEXTS = ("a b", "b")
# From stock spaCy on x86: the attribute ORTH, and the hashes of the words.
_ORTH, _A, _B = 65, 11901859001352538922, 15598372446745583797


def _from_bytes(original: Original, self: Any, bytes_data: bytes) -> Any:
    corpus = docbin.read(bytes_data)
    message = docbin.reordered(corpus.message, corpus.order, sys.byteorder)
    # spaCy's own method still does the work, but is spared packing and unpacking once more.
    spared = {"zlib": {"decompress": unchanged}, "srsly": {"msgpack_loads": unchanged}}
    if load := with_stand_ins(original, **spared):
        return load(self, message)
    return original(self, docbin.write(message))


def _to_bytes(original: Original, /, *args: Any, **kwargs: Any) -> bytes:
    if save := with_stand_ins(original, srsly={"msgpack_dumps": _dump_little}):
        return save(*args, **kwargs)
    return zlib.compress(_dump_little(_unpacked(original(*args, **kwargs))))


def _use(original: Original, self: Any, *args: Any, **kwargs: Any) -> Any:
    """It may have been read before the hooks went in."""
    docbin.refuse_if_misread(self.tokens, self.attrs, self.strings)
    return original(self, *args, **kwargs)


def _dump_little(message: dict[str, Any]) -> bytes:
    return msgpack.pack(docbin.reordered(message, sys.byteorder, "little"))


def _unpacked(data: bytes) -> dict[str, Any]:
    return msgpack.unpack(zlib.decompress(data), "the DocBin")


def _known_message(order: str) -> dict[str, Any]:
    return {
        "attrs": [_ORTH],
        "tokens": struct.pack(PREFIX[order] + "3Q", _A, _B, _B),
        "lengths": struct.pack(PREFIX[order] + "2i", 2, 1),
        "spaces": b"\1\1\1",
    }


def reads(module: Any, order: str = FOREIGN) -> bool:
    from spacy.vocab import Vocab

    rest = {"version": "0.1", "strings": ["a", "b"], "cats": [{}, {}]}
    corpus = module.DocBin().from_bytes(docbin.write({**_known_message(order), **rest}))
    return tuple(doc.text.strip() for doc in corpus.get_docs(Vocab())) == _TEXTS


def writes(module: Any) -> bool:
    written = _unpacked(module.DocBin(attrs=["ORTH"], docs=specimens.docs(*_TEXTS)).to_bytes())
    return all(written[name] == value for name, value in _known_message("little").items())


_READER = Reader(_from_bytes, lambda self, bytes_data: docbin.read(bytes_data).order == "big")
_READING = [redirect("DocBin.from_bytes", _READER), redirect("DocBin.from_disk")]
_USING = [redirect("DocBin.to_bytes", _use), redirect("DocBin.to_disk", _use)]
_USING += [wrap("DocBin.get_docs", _use)]  # Python deprecates plain code inside a generator.
# `to_disk` empties its file before it asks for the bytes, so a refusal must come earlier.
_WRITING = [redirect("DocBin.to_bytes", _to_bytes), redirect("DocBin.to_disk")]

SUMMARY = "DocBin corpora cross"
PARTS = [Part("spacy.tokens", _READING, "reading DocBins", reads)]
if IS_BIG_ENDIAN:
    PARTS.append(Part("spacy.tokens", _WRITING, "writing DocBins", writes))
PARTS.append(Part("spacy.tokens", _USING))
