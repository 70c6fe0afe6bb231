"""Our parsers, on damaged files: each either loads or raises a ValueError."""

import random
import tracemalloc
import zlib

import pytest
import srsly
from spacy.kb import InMemoryLookupKB
from spacy.lookups import Table
from spacy.tokens import DocBin

from support import artifacts, handmade
from support.corpus import annotated_docs
from support.damage import mutations
from thinc_endian_safe.audit.texts import read_texts

pytestmark = [pytest.mark.parametrize("order", ["little", "big"]), pytest.mark.slow_on_s390x]
ODD_VALUES = [None, -1, 2**63, "", b"", b"\0" * 12, [], [None], [[]], {}, {"a": 1}, 1.5, True]


def odd_fields(message):
    for name in message:
        yield {key: value for key, value in message.items() if key != name}
        yield from (message | {name: value} for value in ODD_VALUES)


def assert_only_clear_errors(load, inputs):
    refused = 0
    for data in inputs:
        try:
            load(data)
        except ValueError as error:
            assert any(word in str(error) for word in ("corrupt", "truncated", "not a", "mixed"))
            refused += 1
    assert refused > 50


def damaged_corpora(order, vocab):
    message, rng = handmade.docbin_message(annotated_docs(vocab, 2), order), random.Random(0)
    inputs = [*map(zlib.compress, mutations(srsly.msgpack_dumps(message), rng, 300))]
    inputs += [*mutations(handmade.packed(message), rng, 50)]
    return [*inputs, *map(handmade.packed, odd_fields(message))]


def test_docbin(order, vocab):
    assert_only_clear_errors(DocBin().from_bytes, damaged_corpora(order, vocab))


def test_docbin_as_texts(order, vocab, tmp_path):
    def load(data):
        (tmp_path / "texts.spacy").write_bytes(data)
        try:
            list(read_texts(tmp_path / "texts.spacy"))
        except ValueError as error:
            if "without its strings" not in str(error):
                raise

    assert_only_clear_errors(load, damaged_corpora(order, vocab))


def test_knowledge_base(order, vocab, tmp_path):
    def load(contents):
        kb = InMemoryLookupKB(vocab, 3)
        kb.from_disk(handmade.kb_folder(tmp_path, contents))
        for alias in ("bank", "Łódź", "Zoë"):  # Follows every index that the file held.
            kb.get_alias_candidates(alias)

    artifacts.knowledge_base().to_disk(tmp_path)
    seeds = [handmade.kb_contents(order), (tmp_path / "contents").read_bytes()]
    rng = random.Random(0)
    assert_only_clear_errors(load, [data for seed in seeds for data in mutations(seed, rng, 150)])


def test_table(order):
    data, table = handmade.table_bytes(order), Table(data={})
    inputs = [*mutations(data, random.Random(0), 300)]
    inputs += map(srsly.msgpack_dumps, odd_fields(srsly.msgpack_loads(data)))
    assert_only_clear_errors(table.from_bytes, inputs)


def test_a_damaged_length_reserves_no_memory(order):
    length = (0x0F00000E).to_bytes(4, order)
    damaged, corpus = zlib.compress(b"\x81\xa4cats\xdd" + length), DocBin()
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="truncated or corrupt"):
            corpus.from_bytes(damaged)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2**24
