"""`verify` holds this host's labels against a DocBin that production saved."""

import random
import tracemalloc
import zlib

import pytest
import spacy
import srsly
from spacy.tokens import DocBin, Span

from support import handmade
from support.command import endian_safe
from support.corpus import annotated_docs
from support.damage import mutations
from thinc_endian_safe.audit.record import predictions


@pytest.fixture
def ruled(pipeline, tmp_path_factory):
    """A pipeline that sets all that a DocBin can hold."""
    if not (folder := pipeline.with_name("ruled")).exists():
        nlp = spacy.load(pipeline)
        nlp.add_pipe("attribute_ruler").add([[{"ORTH": "the"}]], {"LEMMA": "the", "POS": "DET"})
        nlp.add_pipe("span_ruler").add_patterns([{"label": "THING", "pattern": "the policy"}])
        nlp.to_disk(folder)
    return folder


@pytest.fixture
def docs(ruled, vocab):
    texts = [doc.text for doc in annotated_docs(vocab, 3)]
    return list(
        spacy.load(ruled).pipe(["Omar lost the policy in Oslo .", "Ada", " a\n\nb", *texts])
    )


def saved(docs, path, *attrs):
    DocBin(*attrs, docs=docs, store_user_data=True).to_disk(path)
    return path


def test_the_same_labels_pass_and_nothing_is_called_bit_identical(ruled, docs, tmp_path):
    file, page = saved(docs, tmp_path / "a.spacy"), tmp_path / "page.html"
    report = endian_safe("verify", ruled, file, "--json", "--report", page)
    assert (report["verdict"], report["documents"], report["bits"]) == ("same labels", 6, None)
    assert report["predictions"]["compared"] == ["tokens", *predictions.COLUMNS]
    assert any("Tensors" in sentence for sentence in report["not_compared"])
    said = endian_safe("verify", ruled, file) + page.read_text("utf8").partition("<body>")[2]
    assert "SAME LABELS" in said and "identical" not in said.lower()


@pytest.mark.slow_on_s390x
@pytest.mark.parametrize(
    "field, change",
    [
        ("tag", lambda doc: setattr(doc[1], "tag_", "X")),
        ("pos", lambda doc: setattr(doc[2], "pos_", "X")),
        ("lemma", lambda doc: setattr(doc[2], "lemma_", "a")),
        ("dep", lambda doc: setattr(doc[0], "dep_", "x")),
        ("head", lambda doc: setattr(doc[0], "head", doc[3])),
        ("ent_type", lambda doc: doc.set_ents([Span(doc, 0, 1, "X")], default="unmodified")),
        ("ent_iob", lambda doc: doc.set_ents([])),
        ("spans ruler", lambda doc: doc.spans["ruler"].append(doc[:1])),
        ("spans other", lambda doc: doc.spans.update(other=[])),
        ("cats refused", lambda doc: doc.cats.update(refused=doc.cats["refused"] + 0.001)),
    ],
)
def test_any_one_change_fails_and_is_shown(ruled, docs, tmp_path, field, change):
    change(docs[0])
    report = endian_safe("verify", ruled, saved(docs, tmp_path / "a.spacy"), "--json", expect=1)
    (document,) = report["differences"]
    assert field in [each["field"] for each in document["differences"]]
    assert document["place"] == "document 1" and report["verdict"] == "different"
    assert any("flip a label" in note for note in report["notes"]) == (field != "cats refused")


@pytest.mark.slow_on_s390x
def test_only_what_the_file_holds_is_compared_and_the_rest_is_listed(ruled, docs, tmp_path):
    for doc in docs:
        doc.cats.clear(), doc.spans.clear()
    file = saved(docs, tmp_path / "a.spacy", ["ENT_IOB", "ENT_TYPE", "SENT_START"])
    report = endian_safe("verify", ruled, file, "--json")
    assert report["predictions"]["compared"] == ["tokens", "sentences", "entities"]
    assert "hold no tags, lemmas, heads, span groups or cats" in " ".join(report["caveats"])
    bare = saved(map(spacy.load(ruled).make_doc, [docs[0].text]), tmp_path / "b.spacy")
    assert endian_safe("verify", ruled, bare, "--json")["predictions"]["compared"] == ["tokens"]
    split = saved([spacy.tokens.Doc(docs[0].vocab, ["O", "mar"], [False, False])], file)
    assert "was 'O', is 'Omar'" in endian_safe("verify", ruled, split, expect=1)


@pytest.mark.slow_on_s390x
def test_a_folder_of_either_byte_order_is_shared_among_workers(ruled, docs, tmp_path):
    (tmp_path / "day").mkdir()
    saved(docs * 12, tmp_path / "day/a.spacy")
    (tmp_path / "day/._a.spacy").write_bytes(b"Of a Mac")
    docs[3][0].tag_ = "X"
    (tmp_path / "b.spacy").write_bytes(handmade.packed(handmade.docbin_message(docs, "big")))
    report = endian_safe("verify", ruled, tmp_path, "--workers", 2, "--json", expect=1)
    assert (report["documents"], report["predictions"]["files"]) == (78, 2)
    assert [each["place"] for each in report["differences"]] == ["b.spacy, document 4"]


def test_what_needs_a_record_is_refused_with_the_reason(ruled, docs, tmp_path):
    file = saved(docs, tmp_path / "a.spacy")
    for option in "--exact", "--same-files":
        assert f"{option} needs a record" in endian_safe("verify", ruled, file, option, expect=2)
    assert "holds no documents" in endian_safe("verify", ruled, saved([], file), expect=2)
    assert "holds no .spacy file" in endian_safe("verify", ruled, ruled, expect=2)


def test_a_damaged_file_is_a_value_error(docs, tmp_path):
    content, path, refused = zlib.decompress(DocBin(docs=docs).to_bytes()), tmp_path / "a", 0
    without_strings = srsly.msgpack_dumps(srsly.msgpack_loads(content) | {"strings": []})
    for damaged in without_strings, *mutations(content, random.Random(0), 60):
        path.write_bytes(zlib.compress(damaged))
        try:
            list(predictions.documents("", path, []))
        except ValueError as error:
            refused += str(path) in str(error)
    assert refused > 10


@pytest.mark.slow_on_s390x
def test_a_files_annotations_are_never_all_in_memory(docs, tmp_path):
    one = DocBin(docs=docs[3:4] * 50)
    for _ in range(8):
        one.merge(DocBin().from_bytes(one.to_bytes()))
    one.to_disk(path := tmp_path / "large.spacy")
    tracemalloc.start()
    try:
        next(predictions.documents("", path, []))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < sum(rows.nbytes for rows in one.tokens) / 2
