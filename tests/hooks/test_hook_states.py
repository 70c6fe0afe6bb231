"""Data of the other order is read rightly or refused, wherever a hook is not simply on."""

import sys
from functools import partial
from importlib.metadata import distribution

import pytest
import spacy
from spacy.ml import staticvectors
from spacy.tokens import DocBin
from thinc.api import Linear, Model

import thinc_endian_safe
from support import handmade, operations
from support.corpus import annotated_docs
from support.helpers import BIG_ENDIAN, SELECTED, run
from support.known_answers import noise
from thinc_endian_safe import ByteOrderError
from thinc_endian_safe.hooks import proof


@pytest.fixture
def forgotten():
    thinc_endian_safe.uninstall()
    yield
    thinc_endian_safe.uninstall()


@pytest.mark.skipif(BIG_ENDIAN, reason="there a hook that has failed refuses all data")
@pytest.mark.filterwarnings("ignore:.*does without")
@pytest.mark.parametrize(
    "operation",
    [
        *(operations.OPERATIONS[hook]["read old"] for hook in ("docbin", "tables", "kb")),
        *(operations.SYMPTOMS[hook] for hook in ("weights", "msgpack", "docs", "pickled_arrays")),
        operations.SYMPTOMS["ngram_order"],
    ],
)
def test_on_x86_a_hook_that_has_failed_refuses_only_big_endian_data(
    forgotten, monkeypatch, tmp_path, operation
):
    monkeypatch.setattr(proof.Proof, "_judge", lambda _: proof.Verdict("failed", "it is broken"))
    thinc_endian_safe.install()
    with pytest.raises(ByteOrderError, match="big-endian.*endian-safe convert"):
        operation(tmp_path)
    operations.read_docbin(tmp_path)
    assert Linear(2, 3).initialize().predict(noise(1, 3)).shape == (1, 2)


@pytest.mark.skipif(not BIG_ENDIAN, reason="x86 only warns")
def test_a_part_with_no_patch_left_refuses_every_model(forgotten, activate, monkeypatch):
    forward = staticvectors.forward
    monkeypatch.delattr(staticvectors, "forward")
    with pytest.warns(RuntimeWarning, match="'vectors' hook"):
        activate()
    for make in Model("empty", forward).initialize, lambda: spacy.blank("xx"):
        with pytest.raises(ByteOrderError, match="static vectors.*SKIP=vectors"):
            make()
    activate(skip="vectors,fused_layers")
    assert spacy.blank("xx")("a")


@pytest.mark.parametrize("count", [1, 3])
def test_a_corpus_that_was_misread_before_the_hooks_is_neither_used_nor_saved(
    activate, vocab, tmp_path, count
):
    docs = annotated_docs(vocab, count)
    data = handmade.packed(handmade.docbin_message(docs, handmade.FOREIGN))
    thinc_endian_safe.uninstall()
    misread = DocBin().from_bytes(data)
    activate()
    (merged := DocBin(docs=docs)).merge(misread)
    (kept := tmp_path / "kept").write_bytes(data)
    for corpus in misread, merged:
        for use in corpus.to_bytes, partial(corpus.to_disk, kept), partial(corpus.get_docs, vocab):
            with pytest.raises(ByteOrderError, match="before the hooks went in"):
                use()
    assert kept.read_bytes() == data


def test_without_the_start_up_file_every_format_is_covered_from_the_import_of_spacy():
    """As after `pip install --target`. None of these builds a model."""
    code = f"""
import sys
assert "thinc_endian_safe" not in sys.modules
from spacy.lookups import Table
from spacy.tokens import DocBin
assert "loan" in Table().from_bytes({handmade.table_bytes(handmade.FOREIGN)!r})
corpus = DocBin().from_bytes(bytes.fromhex(sys.argv[1]))
print(*map(len, DocBin().from_bytes(corpus.to_bytes()).tokens))
"""
    docs = annotated_docs(spacy.vocab.Vocab(), 3)
    data = handmade.packed(handmade.docbin_message(docs, handmade.FOREIGN))
    installed = str(distribution("thinc-endian-safe").locate_file(""))
    path = ":".join([installed, *(each for each in sys.path if each.endswith("-packages"))])
    done = run(
        "-S", "-W", "error::RuntimeWarning", "-c", code, data.hex(), PYTHONPATH=path, **SELECTED
    )
    assert done.stdout.split() == [str(len(doc)) for doc in docs]
