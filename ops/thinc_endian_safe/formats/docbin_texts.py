"""A DocBin's texts, read as a stream so that its annotations are never held."""

from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy
from srsly import msgpack

from ..byteorder import PREFIX
from . import docbin, msgpack_tags
from .msgpack import TooManyObjectsError

_ROWS_AT_ONCE = 4096
# Far more than a token has.
_MAX_ATTRS = 4096


def read_words(file: BinaryIO, size: Callable[[], int]) -> docbin.Corpus:
    """The checked corpus, with its words as the only annotation. Raises ValueError.

    The limits grow with `size`, which is the file's, or what a pipe has delivered so far.
    """
    content = docbin.Inflater(file, lambda: docbin.limit_for(size()))
    # It may build no list or map by itself, so every object is one that we counted.
    unpacker = msgpack.Unpacker(
        content, raw=False, max_buffer_size=docbin.MAX_BYTES, max_array_len=0, max_map_len=0
    )
    try:
        message = _wanted_fields(unpacker, lambda: docbin.max_items(size()))
    except (msgpack.UnpackException, TypeError, ValueError) as error:
        cause = str(error) or type(error).__name__
        raise ValueError(f"the DocBin is truncated, corrupt or too large: {cause}") from None
    if unpacker.read_bytes(1):
        raise ValueError("the DocBin is corrupt: there is data after its end")
    documents = len(message.get("lengths", b"")) // 4
    if documents > docbin.max_items(size()):
        raise TooManyObjectsError("the DocBin", docbin.max_items(size()))
    return docbin.checked({**message, "cats": [None] * documents})


def texts(corpus: docbin.Corpus, max_characters: int) -> Iterator[str]:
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
    for number, length in enumerate(numpy.frombuffer(message["lengths"], prefix + "u4"), 1):
        end, pieces, size = start + int(length), [], 0
        for at in range(start, end, _ROWS_AT_ONCE):
            rows = slice(at, min(at + _ROWS_AT_ONCE, end))
            tokens, spaces = [strings[w] for w in words[rows].tolist()], message["spaces"][rows]
            # Measured before it is built, since every token may be the same long string.
            size += sum(map(len, tokens)) + len(spaces) - spaces.count(0)
            if size > max_characters:
                raise ValueError(f"document {number} is longer than {max_characters:,} characters")
            pieces.append("".join(word + " " * bool(space) for word, space in zip(tokens, spaces)))
        yield "".join(pieces)
        start = end


def _wanted_fields(unpacker: Any, max_items: Callable[[], int]) -> dict[str, Any]:
    from spacy.attrs import ORTH

    message: dict[str, Any] = {}
    for _ in range(unpacker.read_map_header()):
        name = unpacker.unpack()
        if name in message:
            raise ValueError(f"it has two {name!r} fields")
        # spaCy writes the attrs first. Without them, the tokens have to be kept whole.
        if name == "tokens" and ORTH in message.get("attrs", ()):
            attrs, message["attrs"] = list(message["attrs"]), [ORTH]
            message[name] = _column(unpacker, attrs.index(ORTH), len(attrs))
        elif name in ("tokens", "lengths", "spaces"):
            message[name] = _column(unpacker, 0, 1, "u1")
        elif name == "strings":
            message[name] = _flat_list(unpacker, max_items())
        elif name == "attrs":
            message[name] = _flat_list(unpacker, _MAX_ATTRS)
        else:
            unpacker.skip()
    return message


def _flat_list(unpacker: Any, limit: int) -> list[Any]:
    length = unpacker.read_array_header()
    if length > limit:
        raise TooManyObjectsError("a list", limit)
    return [unpacker.unpack() for _ in range(length)]


def _column(unpacker: Any, index: int, width: int, dtype: str = "u8") -> bytes:
    """One column of a table that is stored as bytes, in the order in which it was written."""
    kind, left = msgpack_tags.next_in(unpacker.read_bytes)
    if kind != msgpack_tags.BYTES:
        raise ValueError("a table is not stored as bytes")
    row_size, pieces = width * numpy.dtype(dtype).itemsize, []
    while left:
        rows = unpacker.read_bytes(min(left, _ROWS_AT_ONCE * row_size))
        if not rows or len(rows) % row_size:
            raise ValueError("a table ends in the middle of a row")
        pieces.append(numpy.frombuffer(rows, dtype)[index::width].tobytes())
        left -= len(rows)
    return b"".join(pieces)
