"""A DocBin read as a stream, so that its annotations are never all held."""

import contextlib
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy
from srsly import msgpack

from ..byteorder import PREFIX
from . import docbin, msgpack_tags
from .msgpack import TooManyObjectsError

_ROWS_AT_ONCE = 4096
# Far more than a token has.
_MAX_ATTRS = 4096
_MAX_CATS = 10**6
_TABLES, _EXTRAS = ("tokens", "lengths", "spaces"), ("cats", "span_groups")


def read_words(file: BinaryIO, size: Callable[[], int]) -> docbin.Corpus:
    """The checked corpus, with its words as the only annotation. Raises ValueError.

    The limits grow with `size`, which is the file's, or what a pipe has delivered so far.
    """
    # It may build no list or map by itself, so every object is one that we counted.
    unpacker = _unpacker(file, size, most_items=0)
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


def _unpacker(file: BinaryIO, size: Callable[[], int], most_items: int) -> Any:
    content = docbin.Inflater(file, lambda: docbin.limit_for(size()))
    limits = {"max_array_len": most_items, "max_map_len": most_items, "read_size": 2**16}
    return msgpack.Unpacker(content, raw=False, max_buffer_size=docbin.MAX_BYTES, **limits)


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
        elif name in _TABLES:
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
    return b"".join(rows[:, index].tobytes() for rows in _rows(unpacker, width, dtype))


def _rows(unpacker: Any, width: int, dtype: str, counts: Any = None) -> Iterator[Any]:
    """The table in pieces, of so many rows each."""
    kind, left = msgpack_tags.next_in(unpacker.read_bytes)
    if kind != msgpack_tags.BYTES:
        raise ValueError("a table is not stored as bytes")
    row_size = width * numpy.dtype(dtype).itemsize
    for count in itertools.repeat(_ROWS_AT_ONCE) if counts is None else counts:
        if counts is None and not left:
            return
        rows = unpacker.read_bytes(wanted := min(left, count * row_size))
        if len(rows) != wanted or wanted % row_size:
            raise ValueError("a table ends in the middle of a row")
        yield numpy.frombuffer(rows, dtype).reshape(-1, width)
        left -= wanted


class Annotations:
    """A file's Docs, one at a time. Its fields follow each other, so each has its own reader."""

    def __init__(self, path: Path) -> None:
        from spacy.attrs import IDS

        self._path, self._bytes = path, path.stat().st_size
        with path.open("rb") as file:
            self._corpus = read_words(file, lambda: self._bytes)
        self._prefix = PREFIX.get(self._corpus.order, "<")
        self._lengths = numpy.frombuffer(self._corpus.message["lengths"], self._prefix + "u4")
        self.size, self._attrs = len(self._lengths), list(self._items("attrs"))
        pieces = (numpy.count_nonzero(rows, axis=0) for rows in self._tokens())
        found = dict(zip(self._attrs, sum(pieces, numpy.zeros(len(self._attrs), int))))
        used = {name: found[attr] for name, attr in IDS.items() if attr in found}
        # Every Doc's first token starts a sentence, and a root's head is 0.
        used["SENT_START"] = used.get("SENT_START", 0) > numpy.count_nonzero(self._lengths)
        used["HEAD"] = "HEAD" in used and (used["HEAD"] or used.get("DEP"))
        used["cats"] = any(self._items("cats"))
        used["span_groups"] = any(len(each or b"") > 1 for each in self._items("span_groups"))
        self.in_use = {name for name, count in used.items() if count}

    def docs(self, columns: list[str]) -> Iterator[Any]:
        """With their words, cats and span groups, and the annotations in these columns."""
        from spacy.attrs import IDS, ORTH
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

        message, start, one = self._corpus.message, 0, DocBin()
        vocab, spaces = Vocab(strings=message["strings"]), numpy.frombuffer(message["spaces"], bool)
        one.attrs = [ORTH, *(IDS[name] for name in columns if name in IDS)]
        places = list(map(self._attrs.index, one.attrs))
        extras = (itertools.chain(self._items(n), itertools.repeat(None)) for n in _EXTRAS)
        for rows, cats, groups in zip(self._tokens(self._lengths.tolist()), *extras):
            one.tokens, one.flags = [rows[:, places].astype("u8", "C")], [{}]
            one.spaces = [spaces[start : (start := start + len(rows)), None]]
            one.cats, one.span_groups = [cats if isinstance(cats, dict) else {}], [groups]
            try:
                yield from [*one.get_docs(vocab)]
            except Exception as error:  # spaCy trusts the file, and can fail in any way.
                cause = f"{type(error).__name__}: {error}"
                raise ValueError(f"the DocBin is corrupt, or lacks strings ({cause})") from None

    def _tokens(self, counts: Any = None) -> Iterator[Any]:
        with self._reader_of("tokens") as unpacker:
            yield from _rows(unpacker, len(self._attrs), self._prefix + "u8", counts)

    def _items(self, name: str) -> Iterator[Any]:
        with self._reader_of(name) as unpacker:
            for _ in range(unpacker.read_array_header() if unpacker else 0):
                yield unpacker.unpack()

    @contextlib.contextmanager
    def _reader_of(self, wanted: str) -> Iterator[Any]:
        """None if there is no such field."""
        with self._path.open("rb") as file:
            reader = _unpacker(file, lambda: self._bytes, _MAX_CATS)
            try:
                for _ in range(reader.read_map_header()):
                    if (name := reader.unpack()) == wanted:
                        yield reader
                        return
                    if name in _TABLES:  # `skip` would hold it whole.
                        deque(_rows(reader, 1, "u1"), maxlen=0)
                    else:
                        reader.skip()
                yield None
            except (msgpack.UnpackException, TypeError) as error:
                raise ValueError(f"the DocBin's {wanted} are corrupt: {error}") from None
