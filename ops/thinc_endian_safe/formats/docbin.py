"""DocBin (`.spacy`): a zlib stream around one msgpack map.

Two of its fields are memory dumps in the writer's byte order, which nothing records:

    lengths   int32, the number of tokens in each document
    tokens    uint64, one row per token and one column per entry of `attrs`
"""

import io
import sys
import zlib
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, NamedTuple

import numpy

from ..byteorder import FOREIGN, PREFIX, swapped_words
from ..errors import ByteOrderError
from . import msgpack, msgpack_tags

# Out of reach for a real file: msgpack cannot hold more than 4 GiB of tokens.
MAX_BYTES = 8 * 2**30

# For files of unknown origin. Real corpora shrink about 10 to 30 times, zlib at most 1,032.
_ALWAYS_ALLOWED, _MAX_RATIO = 256 * 2**20, 200
# Most of a real corpus's objects are its cats, which repeat in each document and so shrink well.
_OBJECTS_ALWAYS_ALLOWED, _OBJECTS_PER_BYTE = 1_000_000, 50

_WORD_SIZES = {"lengths": 4, "tokens": 8}
_PER_DOCUMENT = {"flags": (dict,), "span_groups": (bytes, type(None))}


class Corpus(NamedTuple):
    message: dict[str, Any]
    order: str  # little, big, or neutral if it has no tokens
    evidence: str


class MixedOrderError(ByteOrderError):
    pass


def read(data: bytes, max_bytes: int = MAX_BYTES) -> Corpus:
    """Check a DocBin and establish its order. Raises ValueError or ByteOrderError."""
    return checked(msgpack.unpack(_inflate(data, max_bytes), "the DocBin"))


def read_untrusted(data: bytes) -> Corpus:
    """As `read`, within limits that grow with the file's size."""
    content = _inflate(data, limit_for(len(data)))
    objects = max(_OBJECTS_ALWAYS_ALLOWED, _OBJECTS_PER_BYTE * len(data))
    msgpack.limit_objects(content, "the DocBin", objects, nested=True)
    return checked(msgpack.unpack(content, "the DocBin"))


def checked(message: dict[str, Any]) -> Corpus:
    _check_fields(message)
    return Corpus(message, *_establish_order(message))


def limit_for(file_size: int) -> int:
    """How far a file of unknown origin may decompress: a small one may not become huge."""
    return min(max(_ALWAYS_ALLOWED, _MAX_RATIO * file_size), MAX_BYTES)


def max_items(file_size: int) -> int:
    """How many documents or strings a compressed file may hold. Real ones take over a byte each."""
    return max(_OBJECTS_ALWAYS_ALLOWED, file_size)


def write(message: dict[str, Any]) -> bytes:
    return zlib.compress(msgpack.pack(message))


def reordered(message: dict[str, Any], source: str, target: str) -> dict[str, Any]:
    if source in (target, "neutral"):
        return message
    raw = {name for name, value in message.items() if isinstance(value, bytes)}
    if unknown := raw - {*_WORD_SIZES, "spaces"}:
        raise ByteOrderError(
            f"cannot change the byte order of this DocBin: its {min(map(repr, unknown))} field is "
            "of a kind that thinc-endian-safe does not know. Upgrade thinc-endian-safe."
        )
    swapped = {name: swapped_words(message[name], size).data for name, size in _WORD_SIZES.items()}
    return {**message, **swapped}


def _inflate(data: bytes, max_bytes: int) -> bytes:
    return Inflater(io.BytesIO(data), lambda: max_bytes, len(data)).read(max_bytes + 1)


class Inflater:
    """A DocBin's msgpack as a file to read, in pieces or whole. Faults are ValueErrors.

    `max_bytes` is a function because a pipe's size is known only as it is read.
    """

    def __init__(
        self, file: BinaryIO, max_bytes: Callable[[], int], read_size: int = 2**16
    ) -> None:
        self._file, self._max_bytes, self._read_size = file, max_bytes, read_size
        self._stream, self._count = zlib.decompressobj(), 0
        self._head = file.read(max(read_size, 4096))
        # The first byte tells a DocBin from gigabytes of something else.
        first = _decompress(zlib.decompressobj(), self._head[:4096], 1)
        if first and msgpack_tags.first_kind(first) != msgpack_tags.MAP:
            raise ValueError("this is not a DocBin: it does not hold a msgpack map")

    def read(self, size: int) -> bytes:
        """Fewer bytes than `size` only at the end, which has then passed its checksum."""
        pieces = []
        while size > 0 and not self._stream.eof:
            data = self._stream.unconsumed_tail or self._head or self._file.read(self._read_size)
            self._head = b""
            pieces.append(_decompress(self._stream, data, size))
            if not (data or pieces[-1]):
                raise ValueError("the DocBin is truncated")
            size, self._count = size - len(pieces[-1]), self._count + len(pieces[-1])
            if self._count > self._max_bytes():
                limit = f"{self._max_bytes():,} bytes"
                raise ValueError(f"the DocBin decompresses to more than the limit of {limit}")
        return b"".join(pieces)


def _decompress(stream: Any, data: bytes, size: int) -> bytes:
    try:
        return stream.decompress(data, size)
    except zlib.error as error:
        raise ValueError(f"this is not a DocBin, or it is corrupt: {error}") from None


def _is_list_of(value: Any, *types: type) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= set(types)


def _check_fields(message: dict[str, Any]) -> None:
    from spacy.attrs import ORTH

    def require(condition: bool, field: str) -> None:
        if not condition:
            raise ValueError(f"the DocBin is corrupt: its {field!r} field is missing or malformed")

    for name in ("tokens", "lengths", "spaces"):
        require(isinstance(message.get(name), bytes), name)
    require(not isinstance(message.get("version"), bytes), "version")
    require(_is_list_of(message.get("attrs"), int) and ORTH in message["attrs"], "attrs")
    require(_is_list_of(message.get("strings"), str), "strings")
    require(_is_list_of(message.get("user_data", []), bytes, type(None)), "user_data")
    require(len(message["tokens"]) == 8 * len(message["attrs"]) * len(message["spaces"]), "tokens")
    documents, remainder = divmod(len(message["lengths"]), 4)
    require(remainder == 0, "lengths")
    # A Doc's cats are whatever its user put there.
    require(isinstance(message.get("cats"), list) and len(message["cats"]) >= documents, "cats")
    for name, kinds in _PER_DOCUMENT.items():
        if name in message:
            require(_is_list_of(message[name], *kinds) and len(message[name]) >= documents, name)


def _establish_order(message: dict[str, Any]) -> tuple[str, str]:
    count = len(message["spaces"])
    by_lengths = [order for order in PREFIX if _lengths_fit(message["lengths"], order, count)]
    if count == 0 and by_lengths:
        return "neutral", "it has no tokens"
    evidence = f"its document lengths add up to its {count:,} tokens"
    # Some tools drop strings, to share one vocabulary between corpora. So an unknown word says
    # nothing, but one that is known only in the other order rules an order out.
    known = _known_words(message)
    in_either = known["little"] | known["big"]
    orders = [order for order in by_lengths if (known[order] == in_either).all()]
    if len(orders) == 1:
        return orders[0], evidence + ", and its words are among its strings" * bool(in_either.all())
    if by_lengths and not orders:
        raise MixedOrderError(
            "this DocBin is of mixed byte order: stock spaCy merged it, or saved it again, on a "
            "host of the other byte order, and its document boundaries are lost. Merge the "
            "original files again, with thinc-endian-safe turned on."
        )
    problem = "its words do not tell" if by_lengths else "its document lengths fit neither order"
    raise ByteOrderError(
        f"cannot establish the byte order of this DocBin: {problem}. It is probably corrupt; "
        "restore it from a copy, or create it again."
    )


def _lengths_fit(data: bytes, order: str, count: int) -> bool:
    lengths = numpy.frombuffer(data, PREFIX[order] + "u4")
    return int(lengths.sum(dtype="uint64")) == count


def _known_words(message: dict[str, Any]) -> dict[str, Any]:
    """For each order, which of the distinct words is the hash of one of the strings."""
    from spacy.attrs import ORTH

    attrs = message["attrs"]
    words = numpy.sort(numpy.frombuffer(message["tokens"], "u8")[attrs.index(ORTH) :: len(attrs)])
    words = numpy.concatenate([words[:1], words[1:][words[1:] != words[:-1]]])
    return _among(message["strings"], words)


def _among(strings: Iterable[str], words: Any) -> dict[str, Any]:
    from spacy.strings import get_string_id

    hashes = numpy.sort(numpy.fromiter(map(get_string_id, ["", *strings]), "u8"))
    # Not `numpy.isin`, whose first use imports a module, perhaps in a request.
    read = {order: words.view(PREFIX[order] + "u8") for order in PREFIX}
    return {
        order: hashes.take(hashes.searchsorted(each), mode="clip") == each
        for order, each in read.items()
    }


def refuse_if_misread(documents: list[Any], attrs: list[int], strings: Iterable[str]) -> None:
    """For a DocBin in memory. Each document's first word speaks for it."""
    from spacy.attrs import ORTH

    column = attrs.index(ORTH)
    known = _among(strings, numpy.array([rows[0, column] for rows in documents if len(rows)], "u8"))
    if (known[FOREIGN] & ~known[sys.byteorder]).any():
        raise ByteOrderError(
            "this DocBin was read in the wrong byte order before the hooks went in, and its "
            "document boundaries are lost. Call thinc_endian_safe.install(), and read it again."
        )
