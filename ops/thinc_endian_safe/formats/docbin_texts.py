"""A DocBin's texts, read as a stream so that its annotations are never held."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
from srsly import msgpack

from ..byteorder import PREFIX
from . import docbin

_ROWS_AT_ONCE = 4096
# msgpack's three kinds of bytes, by the size of the length that follows the marker.
_LENGTH_SIZES = {b"\xc4": 1, b"\xc5": 2, b"\xc6": 4}
# Far more than a token has. The unpacker allocates a list before it has seen the items.
_MAX_ATTRS = 4096


def read_words(path: Path) -> docbin.Corpus:
    """The checked corpus, with its words as the only annotation. Raises ValueError."""
    limit = docbin.limit_for(path.stat().st_size)
    with path.open("rb") as file:
        content = docbin.Inflater(file, limit)
        unpacker = msgpack.Unpacker(
            content, raw=False, max_buffer_size=limit, max_array_len=_MAX_ATTRS, max_map_len=0
        )
        try:
            message = _wanted_fields(unpacker)
        except (msgpack.UnpackException, TypeError, ValueError) as error:
            cause = str(error) or type(error).__name__
            raise ValueError(f"the DocBin is truncated, corrupt or too large: {cause}") from None
        if unpacker.read_bytes(1):
            raise ValueError("the DocBin is corrupt: there is data after its end")
    return docbin.checked({**message, "cats": [None] * (len(message.get("lengths", b"")) // 4)})


def texts(corpus: docbin.Corpus) -> Iterator[str]:
    """Each document's text."""
    from spacy.attrs import ORTH
    from spacy.strings import get_string_id

    message, prefix = corpus.message, PREFIX.get(corpus.order, "<")
    strings = {get_string_id(string): string for string in message["strings"]}
    attrs = message["attrs"]
    words = numpy.frombuffer(message["tokens"], prefix + "u8")[attrs.index(ORTH) :: len(attrs)]
    if not numpy.isin(words, numpy.fromiter(strings, "u8")).all():
        raise ValueError("the DocBin was saved without its strings, or some, so it lacks texts")
    start = 0
    for length in map(int, numpy.frombuffer(message["lengths"], prefix + "u4")):
        tokens = zip(
            words[start : start + length].tolist(), message["spaces"][start : start + length]
        )
        yield "".join(strings[word] + " " * bool(space) for word, space in tokens)
        start += length


def _wanted_fields(unpacker: Any) -> dict[str, Any]:
    from spacy.attrs import ORTH

    message: dict[str, Any] = {}
    for _ in range(unpacker.read_map_header()):
        name = unpacker.unpack()
        # spaCy writes the attrs first. Without them, the tokens have to be kept whole.
        if name == "tokens" and ORTH in message.get("attrs", ()):
            attrs, message["attrs"] = list(message["attrs"]), [ORTH]
            message[name] = _column(unpacker, attrs.index(ORTH), len(attrs))
        elif name in ("tokens", "lengths", "spaces"):
            message[name] = _column(unpacker, 0, 1, "u1")
        elif name == "strings":
            message[name] = [unpacker.unpack() for _ in range(unpacker.read_array_header())]
        elif name == "attrs":
            message[name] = unpacker.unpack()
        else:
            unpacker.skip()
    return message


def _column(unpacker: Any, index: int, width: int, dtype: str = "u8") -> bytes:
    """One column of a table that is stored as bytes, in the order in which it was written."""
    marker = unpacker.read_bytes(1)
    if marker not in _LENGTH_SIZES:
        raise ValueError("a table is not stored as bytes")
    left = int.from_bytes(unpacker.read_bytes(_LENGTH_SIZES[marker]), "big")
    row_size, pieces = width * numpy.dtype(dtype).itemsize, []
    while left:
        rows = unpacker.read_bytes(min(left, _ROWS_AT_ONCE * row_size))
        if not rows or len(rows) % row_size:
            raise ValueError("a table ends in the middle of a row")
        pieces.append(numpy.frombuffer(rows, dtype)[index::width].tobytes())
        left -= len(rows)
    return b"".join(pieces)
