import pickle
import sys
import zlib

import pytest
import srsly
from spacy.tokens import Doc, DocBin

import thinc_endian_safe
from support.corpus import annotated_docs
from support.handmade import FOREIGN, docbin_message, packed
from thinc_endian_safe import ByteOrderError
from thinc_endian_safe.formats import docbin

ORDERS = pytest.mark.parametrize("order", ["little", "big"])


def texts(corpus, vocab):
    return [doc.text for doc in corpus.get_docs(vocab)]


def test_what_is_written_is_little_endian(vocab):
    docs = annotated_docs(vocab, 3)
    assert DocBin(docs=docs).to_bytes() == packed(docbin_message(docs, "little"))


def test_corpora_of_both_orders_merge_and_pickle(vocab):
    first, second = annotated_docs(vocab, 2), annotated_docs(vocab, 3, seed=1)
    merged = DocBin().from_bytes(packed(docbin_message(first, "big")))
    merged.merge(DocBin().from_bytes(packed(docbin_message(second, "little"))))
    assert texts(pickle.loads(pickle.dumps(merged)), vocab) == [d.text for d in first + second]


@ORDERS
@pytest.mark.parametrize("sizes", [[], [0, 0], [0, 1], [256, 65536]], ids=str)
def test_lengths_that_fit_both_orders_are_told_apart_by_the_words(vocab, order, sizes):
    message = docbin_message([Doc(vocab, words=["VERB"] * min(size, 1)) for size in sizes], order)
    if sum(sizes) > 1:  # Stretched by hand: building 65,536 tokens is slow under emulation.
        message["lengths"] = b"".join(size.to_bytes(4, order) for size in sizes)
        message["tokens"] *= sum(sizes) // 2
        message["spaces"] *= sum(sizes) // 2
    loaded = DocBin().from_bytes(packed(message))
    assert [len(tokens) for tokens in loaded.tokens] == sizes
    assert all(tokens[0, 0] == vocab.strings["VERB"] for tokens in loaded.tokens if len(tokens))


@ORDERS
def test_a_corpus_without_its_strings_is_told_by_its_lengths(vocab, order):
    docs = annotated_docs(vocab, 2)
    loaded = DocBin().from_bytes(packed(docbin_message(docs, order) | {"strings": []}))
    assert texts(loaded, vocab) == [doc.text for doc in docs]


@ORDERS
def test_a_corpus_with_some_of_its_strings_and_any_cats_is_read(vocab, order):
    docs = annotated_docs(vocab, 2)
    fields = {"strings": [docs[1][0].text, "other"], "cats": [["NEWS"], 0.5]}
    loaded = DocBin().from_bytes(packed(docbin_message(docs, order) | fields))
    assert texts(loaded, vocab) == [doc.text for doc in docs]
    assert [doc.cats for doc in loaded.get_docs(vocab)] == fields["cats"]


def test_a_corpus_that_nothing_tells_the_order_of_is_refused(vocab):
    message = docbin_message([Doc(vocab, words=["a"])], "little")
    count = 0x00010100  # The same in both orders.
    message |= {name: message[name] * count for name in ("tokens", "spaces")}
    with pytest.raises(ByteOrderError, match="byte order.*words do not tell"):
        DocBin().from_bytes(packed(message | {"lengths": count.to_bytes(4, "big"), "strings": []}))


@pytest.mark.parametrize("native_docs", [0, 2])
def test_what_a_stock_merge_left_is_refused(vocab, native_docs):
    data = packed(docbin_message(annotated_docs(vocab, 3), FOREIGN))
    thinc_endian_safe.uninstall()
    merged = DocBin(docs=annotated_docs(vocab, native_docs, seed=1))
    merged.merge(DocBin().from_bytes(data))
    mixed = merged.to_bytes()
    thinc_endian_safe.install()
    with pytest.raises(ByteOrderError, match="mixed byte order.*Merge the original files again"):
        DocBin().from_bytes(mixed)


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda m: b"", "truncated"),
        (lambda m: packed(m)[:-9], "truncated"),
        (lambda m: b"plain text", "not a DocBin"),
        (lambda m: packed([1, 2]), "not a DocBin"),
        (lambda m: zlib.compress(srsly.msgpack_dumps(m)[:-9]), "truncated or corrupt"),
        (lambda m: packed(m | {"tokens": m["tokens"][:-8]}), "'tokens' field"),
        (lambda m: packed(m | {"attrs": []}), "'attrs' field"),
        (lambda m: packed(m | {"cats": []}), "'cats' field"),
        (lambda m: packed(m | {"lengths": b"\xff" * 8}), "byte order.*lengths fit neither"),
    ],
)
def test_a_damaged_corpus_is_refused_and_the_target_is_kept(vocab, damage, message):
    target = DocBin(docs=annotated_docs(vocab, 1, seed=5))
    before = target.to_bytes()
    with pytest.raises(ValueError, match=message):
        target.from_bytes(damage(docbin_message(annotated_docs(vocab, 2), sys.byteorder)))
    assert target.to_bytes() == before


def test_decompression_stops_at_the_limit():
    with pytest.raises(ValueError, match="limit of 1,000 bytes"):
        docbin.read(packed({"tokens": bytes(10**6)}), max_bytes=1000)


def test_a_raw_field_of_a_later_release_is_refused_only_where_it_must_be_turned(vocab):
    docs = annotated_docs(vocab, 2)
    native, foreign = (
        packed(docbin_message(docs, order) | {"heads": bytes(8)})
        for order in (sys.byteorder, FOREIGN)
    )
    assert len(DocBin().from_bytes(native)) == 2
    with pytest.raises(ByteOrderError, match="'heads' field is of a kind"):
        DocBin().from_bytes(foreign)
