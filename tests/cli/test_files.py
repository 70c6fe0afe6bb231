import errno
import hashlib
import io
import os
import pickle
import random
import shutil
import zipfile
import zlib
from pathlib import Path

import numpy
import pytest
import spacy
import srsly

from support import handmade
from support.command import endian_safe
from support.corpus import annotated_docs
from support.damage import mutations
from support.known_answers import noise
from thinc_endian_safe.files.examine import examine
from thinc_endian_safe.formats import docbin


def write_artifacts(folder, vocab, order):
    """What a host of this order writes, by name."""
    folder.mkdir()
    message = handmade.docbin_message(annotated_docs(vocab, 2), order)
    array = noise(2, 3).astype(handmade.PREFIX[order] + "f4")
    nested = srsly.msgpack_dumps({"nested": handmade.tagged(array)})
    (folder / "corpus.spacy").write_bytes(handmade.packed(message | {"user_data": [nested, None]}))
    (folder / "doc.bin").write_bytes(srsly.msgpack_dumps({"user_data_values": nested}))
    (folder / "table.bin").write_bytes(handmade.table_bytes(order))
    numpy.save(folder / "vectors.npy", array)
    handmade.kb_folder(folder / "kb", handmade.kb_contents(order))
    (folder / "empty").mkdir()
    return folder


@pytest.fixture
def old(tmp_path, vocab):
    return write_artifacts(tmp_path / "old", vocab, "big")


def add_hopeless(folder, vocab):
    docs = annotated_docs(vocab, 2)
    big, little = (handmade.docbin_message(docs, order) for order in ("big", "little"))
    (folder / "mixed.spacy").write_bytes(handmade.packed(big | {"tokens": little["tokens"]}))
    (folder / "cut.spacy").write_bytes(handmade.packed(big)[:-20])
    # Unpickling this would make a file.
    (folder / "trap").write_bytes(pickle.dumps(handmade.Pickles(Path.touch, (folder / "sprung",))))


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in folder.rglob("*")
    }


def test_inspect_gives_each_order_with_evidence_and_never_unpickles(old, vocab):
    add_hopeless(old, vocab)
    (old / "little.bin").write_bytes(handmade.table_bytes("little"))
    artifacts = endian_safe("inspect", old, "--arrays", "--json", expect=1)["artifacts"]
    assert {each["path"]: each["order"] for each in artifacts} == {
        **dict.fromkeys(
            ["corpus.spacy", "doc.bin", "table.bin", "vectors.npy", "kb/contents"], "big"
        ),
        **dict.fromkeys(["cut.spacy", "trap"], "unknown"),
        "kb/strings.json": "neutral",
        "little.bin": "little",
        "mixed.spacy": "mixed",
    }
    assert all(each["evidence"] for each in artifacts)
    assert not (old / "sprung").exists()


def test_inspect_lists_a_pipelines_parameters(pipeline):
    artifacts = endian_safe("inspect", pipeline, "--arrays", "--json")["artifacts"]
    assert not any(each["warnings"] for each in artifacts)
    arrays = {array["name"]: array for each in artifacts for array in each["arrays"]}
    weights = spacy.load(pipeline).get_pipe("tagger").model.get_ref("softmax").get_param("W")
    assert arrays["tagger.1.0.softmax.W"] == {
        "name": "tagger.1.0.softmax.W",
        "shape": list(weights.shape),
        "dtype": "float32",
        "sha256": hashlib.sha256(weights.astype("<f4").tobytes()).hexdigest(),
    }
    assert "softmax.W" in endian_safe("inspect", pipeline / "tagger/model", "--arrays")


def test_convert_gives_what_x86_writes_and_twice_changes_nothing(old, vocab, tmp_path):
    before, new = contents(old), tmp_path / "new"
    assert "dry run" in endian_safe("convert", old, new, "--dry-run") and not new.exists()
    endian_safe("convert", old, new)
    converted, from_x86 = (
        contents(new),
        contents(write_artifacts(tmp_path / "x86", vocab, "little")),
    )
    assert converted | {"table.bin": None} == from_x86 | {"table.bin": None}
    assert contents(old) == before

    assert not endian_safe("convert", old, new, "--json")["written"]
    endian_safe("convert", new, tmp_path / "again")
    assert contents(new) == contents(tmp_path / "again") == converted
    assert endian_safe("inspect", new, "--json")["ok"]


def test_what_was_private_stays_private(old, tmp_path):
    (old / "kb").chmod(0o700)
    (old / "corpus.spacy").chmod(0o600)
    endian_safe("convert", old, tmp_path / "new")
    modes = [(tmp_path / "new" / name).stat().st_mode & 0o777 for name in ("kb", "corpus.spacy")]
    assert modes == [0o700, 0o600]


def test_convert_takes_one_file_under_any_name(old, tmp_path):
    endian_safe("convert", old / "kb/contents", tmp_path / "renamed")
    assert (tmp_path / "renamed").read_bytes() == handmade.kb_contents("little")


def test_convert_keeps_every_array_of_an_npy_file_and_an_npzs_compression(tmp_path):
    for order in "<>":
        (tmp_path / order).mkdir()
        with (tmp_path / order / "several.npy").open("wb") as file:
            for dtype in ("u1", "f4", "i8"):
                numpy.save(file, numpy.arange(9).astype(order + dtype))
            file.write(b"a trailer")
    numpy.savez_compressed(tmp_path / ">/zeros.npz", zeros=numpy.zeros(10**5, ">f4"))
    endian_safe("convert", tmp_path / ">", tmp_path / "new")
    converted = contents(tmp_path / "new")
    assert converted["several.npy"] == contents(tmp_path / "<")["several.npy"]
    assert len(converted["zeros.npz"]) < 10**4


def test_convert_reaches_the_scores_of_span_groups(tmp_path):
    for order in "<>":
        scores = handmade.tagged(noise(2).astype(order + "f4"))
        group = srsly.msgpack_dumps({"name": "sc", "attrs": {"scores": scores}, "spans": []})
        doc = srsly.msgpack_dumps({"spans": srsly.msgpack_dumps({group: ["sc"]})})
        (tmp_path / order).write_bytes(doc)
    endian_safe("convert", tmp_path / ">", tmp_path / "new")
    assert (tmp_path / "new").read_bytes() == (tmp_path / "<").read_bytes()


@pytest.mark.parametrize(
    "name, size",
    [("tagger/model", 0), ("vocab/vectors", 0), ("vocab/lookups.bin", 0), ("meta.json", 20)],
)
def test_a_file_that_was_cut_short_is_not_taken_for_text(pipeline, tmp_path, name, size):
    os.truncate(shutil.copytree(pipeline, tmp_path / "cut") / name, size)
    files = endian_safe("convert", tmp_path / "cut", tmp_path / "new", "--json", expect=1)["files"]
    assert [file["path"] for file in files if "truncated" in file["reason"]] == [name]


def test_convert_names_what_it_cannot_convert(old, vocab, tmp_path):
    add_hopeless(old, vocab)
    (old / "custom").write_bytes(b"\0\1\2")
    files = endian_safe("convert", old, tmp_path / "new", "--json", expect=1)["files"]
    assert {file["path"]: file["action"] for file in files if file["reason"]} == {
        **dict.fromkeys(["cut.spacy", "mixed.spacy", "trap"], "left out"),
        "custom": "copied unchecked",
    }
    assert set(contents(old)) - set(contents(tmp_path / "new")) == {
        "cut.spacy",
        "mixed.spacy",
        "trap",
    }
    assert "Merge the original" in endian_safe(
        "convert", old / "mixed.spacy", tmp_path / "m", expect=1
    )
    assert not (tmp_path / "m").exists()


def test_convert_never_writes_over_anything(old, tmp_path):
    (tmp_path / "link").symlink_to(old)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/notes").write_text("mine")
    before = contents(tmp_path)
    for name in ("old", "link", "old/inside", ".", "taken", "taken/notes", "absent/new"):
        for options in ([], ["--dry-run"]):
            assert "error:" in endian_safe("convert", old, tmp_path / name, *options, expect=2)
    assert contents(tmp_path) == before


def full_disk(path, data):
    raise OSError(errno.ENOSPC, "No space left on device")


def flipped_bit(path, data):
    with path.open("wb") as file:
        file.write(bytes(data)[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize("fault, message", [(full_disk, "No space"), (flipped_bit, "read back")])
def test_a_failed_write_leaves_nothing(old, tmp_path, monkeypatch, fault, message):
    monkeypatch.setattr(Path, "write_bytes", fault)
    assert message in endian_safe("convert", old, tmp_path / "new", expect=2)
    assert list(tmp_path.iterdir()) == [old]


def test_a_decompression_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(docbin, "_ALWAYS_ALLOWED", 1000)
    (tmp_path / "bomb.spacy").write_bytes(zlib.compress(b"\x81" + bytes(10**7)))
    assert "more than the limit" in endian_safe("inspect", tmp_path, expect=1)


def test_damaged_files_get_a_finding_and_no_exception(old):
    rng, findings = random.Random(0), []
    for path in sorted(path for path in old.rglob("*") if path.is_file()):
        for data in mutations(path.read_bytes(), rng, 60):
            path.write_bytes(data)
            findings.append(examine(path))
    assert sum(finding.damaged for finding in findings) > 150


def test_a_missing_path_is_bad_input(tmp_path):
    assert "not a file, a folder" in endian_safe("inspect", tmp_path / "absent", expect=2)


def test_convert_finds_its_earlier_result_though_zlib_gives_another_stream(old, tmp_path):
    numpy.savez_compressed(old / "weights.npz", W=noise(2, 3).astype(">f4"))
    endian_safe("convert", old, new := tmp_path / "new")
    corpus, weights = new / "corpus.spacy", new / "weights.npz"
    corpus.write_bytes(zlib.compress(zlib.decompress(corpus.read_bytes()), 0))
    array = zipfile.ZipFile(io.BytesIO(weights.read_bytes())).read("W.npy")
    with zipfile.ZipFile(weights, "w") as archive:
        archive.writestr("W.npy", array)
    before = contents(new)
    assert "Nothing new" in endian_safe("convert", old, new) and contents(new) == before
    for other in zlib.compress(zlib.decompress(before["corpus.spacy"]) + b"!"), b"x":
        corpus.write_bytes(other)
        assert "with other contents" in endian_safe("convert", old, new, expect=2)
