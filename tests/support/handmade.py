"""Files as stock spaCy writes them on a host of either order, made without our format code."""

import struct
import sys
import zlib

import numpy
import srsly
from spacy.strings import hash_string
from spacy.tokens import DocBin

FOREIGN = "little" if sys.byteorder == "big" else "big"
PREFIX = {"little": "<", "big": ">"}


def docbin_message(docs, order):
    docbin = DocBin(docs=docs)
    message = srsly.msgpack_loads(zlib.decompress(docbin.to_bytes()))
    message["tokens"] = b"".join(t.astype(PREFIX[order] + "u8").tobytes() for t in docbin.tokens)
    message["lengths"] = numpy.array(list(map(len, docs)), PREFIX[order] + "i4").tobytes()
    return message


def packed(message):
    return zlib.compress(srsly.msgpack_dumps(message))


def kb_contents(order, entities=2, width=3, row=1, entity=2):
    """Q1 and Q2, both candidates of "bank". The arguments can make it lie."""

    def pack(layout, *values):
        return struct.pack(PREFIX[order] + layout, *values)

    return b"".join(
        [
            pack("qq6f", entities, width, 1, 2, 3, 4, 5, 6.5),
            pack("QfiQfi", hash_string("Q1"), 7, 0, hash_string("Q2"), 9, row),
            pack("qQq", 1, hash_string("bank"), 2),
            pack("qfqf", 1, 0.75, entity, 0.25),
        ]
    )


KB_FACTS = [["bank", "Q1", 0.75, 7, [1, 2, 3]], ["bank", "Q2", 0.25, 9, [4, 5, 6.5]]]


def kb_folder(folder, contents):
    folder.mkdir(exist_ok=True)
    (folder / "contents").write_bytes(contents)
    srsly.write_json(folder / "strings.json", ["Q1", "Q2", "bank"])
    return folder


def bloom_filter(order):
    """Its bits are all clear, as good as wrong ones: a reader that trusts it finds no key."""
    return struct.pack(PREFIX[order] + "QQQ", 13, 64, 0) + bytes(64)


def table_bytes(order):
    items = {hash_string("loan"): "debt"}
    return srsly.msgpack_dumps({"name": "t", "dict": items, "bloom": bloom_filter(order)})


class Pickles:
    """Pickles as the given reduction."""

    def __init__(self, *reduction):
        self.reduction = reduction

    def __reduce__(self):
        return self.reduction


def tagged(array):
    """The map that srsly writes for an array, in the array's own order."""
    fields = {b"type": array.dtype.str, b"kind": b"", b"shape": array.shape}
    return {b"nd": True, **fields, b"data": array.tobytes()}
