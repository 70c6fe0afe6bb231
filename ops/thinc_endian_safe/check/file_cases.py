"""What `check` writes and reads, through stock APIs only.

`ci/fixtures/check_data.py` runs this file on stock x86 to get the files in `data` and the right
answers, so it may import nothing from this package.
"""

import hashlib
import json
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import srsly

DATA = Path(__file__).with_name("data")
LEMMAS = {"wired": "wire", "paid": "pay", "Łodzi": "Łódź"}


def _digest(value: Any) -> str:
    data = value if isinstance(value, bytes) else json.dumps(value).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def _require_x86s_format(is_the_same: bool) -> None:
    # Stock spaCy can crash the process on a file of the other byte order.
    if not is_the_same:
        raise RuntimeError("not tried, since this host writes another format than x86")


def docbin_bytes() -> bytes:
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    first = Doc(
        Vocab(),
        words=["Zoë", "wired", "40", "euros"],
        tags=["NNP", "VBD", "CD", "NNS"],
        heads=[1, 1, 3, 1],
        deps=["nsubj", "ROOT", "nummod", "dobj"],
        ents=["B-PERSON", "O", "B-MONEY", "I-MONEY"],
    )
    first.cats = {"PAYMENT": 0.75}
    return DocBin(docs=[first, Doc(first.vocab, words=["Thanks"])]).to_bytes()


def docbin_written() -> str:
    # IBM Z compresses in hardware, to other bytes.
    return _digest(zlib.decompress(docbin_bytes()))


def docbin_read() -> str:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    data = (DATA / "corpus.spacy").read_bytes()
    _require_x86s_format(zlib.decompress(docbin_bytes()) == zlib.decompress(data))
    docs = DocBin().from_bytes(data).get_docs(Vocab())
    return _digest(
        [[[t.text, t.tag_, t.head.i, t.dep_, t.ent_type_, doc.cats] for t in doc] for doc in docs]
    )


def _empty_kb() -> Any:
    from spacy.kb import InMemoryLookupKB
    from spacy.vocab import Vocab

    return InMemoryLookupKB(Vocab(), entity_vector_length=2)


def kb_bytes() -> bytes:
    kb = _empty_kb()
    kb.add_entity("Q597", 12, [0.5, -1.25])
    kb.add_entity("Q580", 3, [2, 0.125])
    kb.add_alias("the city", ["Q597", "Q580"], [0.5, 0.25])
    with tempfile.TemporaryDirectory() as folder:
        kb.write_contents(Path(folder, "contents"))
        return Path(folder, "contents").read_bytes()


def kb_written() -> str:
    return _digest(kb_bytes())


def kb_read() -> str:
    _require_x86s_format(kb_bytes() == (DATA / "kb.bin").read_bytes())
    kb = _empty_kb()
    kb.read_contents(DATA / "kb.bin")
    candidates = kb.get_alias_candidates("the city")
    return _digest([[c.entity, c.entity_freq, c.entity_vector, c.prior_prob] for c in candidates])


def table_bytes() -> bytes:
    from spacy.lookups import Table

    return Table("lemmas", LEMMAS).to_bytes()


def _x86_would_find_the_keys(message: dict[str, Any]) -> bool:
    """Its Bloom filter must be x86's own, or one with no hash functions, which passes every key."""
    bloom = message["bloom"]
    hash_functions, length = (int.from_bytes(bloom[at : at + 8], "little") for at in (0, 8))
    x86s = srsly.msgpack_loads((DATA / "table.bin").read_bytes())["bloom"]
    return bloom == x86s or (hash_functions, length) == (0, len(bloom) - 24)


def table_written() -> str:
    message = srsly.msgpack_loads(table_bytes())
    return _digest({**message, "bloom": _x86_would_find_the_keys(message)})


def table_read() -> str:
    from spacy.lookups import Table

    _require_x86s_format(_x86_would_find_the_keys(srsly.msgpack_loads(table_bytes())))
    table = Table().from_bytes((DATA / "table.bin").read_bytes())
    return _digest([[word in table, table.get(word)] for word in [*LEMMAS, "absent"]])


FILES = {"corpus.spacy": docbin_bytes, "kb.bin": kb_bytes, "table.bin": table_bytes}
CASES: list[Callable[[], str]] = [
    docbin_written,
    docbin_read,
    kb_written,
    kb_read,
    table_written,
    table_read,
]
