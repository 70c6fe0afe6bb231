"""Hostile names, link loops and small files that unpack into large ones."""

import csv
import gzip
import os
import tracemalloc
import zlib

import numpy
import pytest
import srsly
from spacy.tokens import Doc

from support import handmade
from support.command import endian_safe
from thinc_endian_safe.audit.texts import file, json_values, lines, read_texts, source
from thinc_endian_safe.cli import output
from thinc_endian_safe.disk import atomic, folders
from thinc_endian_safe.formats import docbin, msgpack

pytestmark = pytest.mark.slow_on_s390x

HOSTILE = "a\x1b[2J\x07\r\n\x7f\x9b\u202e\u2066ë"
SHOWN = r"a\x1b[2J\x07\r\n\x7f\x9b\u202e\u2066ë"


def test_control_characters_are_shown_and_not_obeyed(capsys):
    output.say(HOSTILE + "\udcff")
    output.print_table([(HOSTILE, 1), ("b", 2)])
    output.print_notes([HOSTILE])
    expected = [SHOWN + r"\udcff", f"{SHOWN}  1", "b".ljust(len(SHOWN)) + "  2", "", SHOWN, ""]
    assert capsys.readouterr().out.split("\n") == expected


def test_no_command_prints_a_name_raw(tmp_path):
    folder = tmp_path / "old"
    folder.mkdir()
    (folder / f"{HOSTILE}.msgpack").write_bytes(
        srsly.msgpack_dumps({HOSTILE: handmade.tagged(numpy.ones(2, ">f4"))})
    )
    for printed in (
        endian_safe("inspect", folder, "--arrays", expect=1),
        endian_safe("convert", folder, tmp_path / HOSTILE),
        endian_safe("inspect", folder / HOSTILE, expect=2),
    ):
        assert SHOWN in printed and printed.replace("\n", "").isprintable()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/a.txt").write_text("Fine.")
    return tmp_path / "folder"


@pytest.mark.parametrize(
    "name, message",
    [("loop", "loop of symbolic links"), (os.fsdecode(b"caf\xe9"), r"caf\xe9 is not UTF-8")],
    ids=["loop", "name"],
)
def test_a_bad_path_is_refused_wherever_it_is(folder, tmp_path, name, message):
    outside, inside = tmp_path / name, folder / name

    def refused(*arguments):
        assert message in endian_safe(*arguments, "--json", expect=2)["error"]

    outside.symlink_to(name) if name == "loop" else outside.mkdir()
    refused("inspect", outside)
    refused("convert", outside, tmp_path / "new")
    refused("convert", folder, outside)
    refused("convert", folder, outside / "new", "--dry-run")
    outside.rename(inside)
    refused("inspect", folder)
    refused("convert", folder, tmp_path / "new")
    for use in (
        lambda: list(read_texts(folder)),
        lambda: list(read_texts(inside)),
        lambda: atomic.is_replaceable(inside, b""),
    ):
        with pytest.raises((OSError, ValueError)) as refusal:
            use()
        assert message in str(refusal.value)
    assert list(tmp_path.iterdir()) == [folder]


def test_nothing_is_written_through_a_loop(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="loop of"), atomic.replacing(tmp_path / "loop"):
        pass


def test_a_link_back_up_is_passed_over(folder):
    (folder / "current").symlink_to(".")
    assert list(folders.files(folder)) == ["a.txt"]


def test_folders_that_all_link_to_one_another_are_refused(folder, monkeypatch):
    monkeypatch.setattr(folders, "_MAX_WAYS_TO_A_FOLDER", 10)
    for here in range(12):
        (folder / str(here)).mkdir()
        for there in range(12):
            (folder / f"{here}/{there}").symlink_to(f"../{there}")
    assert "more than 10 ways" in endian_safe("inspect", folder, expect=2)


def many(item, count):
    return b"\xdd" + count.to_bytes(4, "big") + item * count


EMPTY_LISTS = many(b"\x90", 3_000_000)


@pytest.mark.parametrize(
    "field",
    [
        b"\xa7strings" + EMPTY_LISTS,
        b"\xa7strings" + many(many(b"\x90", 2000), 2000),
        b"\xa5attrs" + many(many(b"\x80", 2000), 2000),
        EMPTY_LISTS + b"\0",
        b"\xa9user_data" + srsly.msgpack_dumps([EMPTY_LISTS]),
    ],
    ids=["flat", "nested", "attrs", "key", "message"],
)
def test_millions_of_objects_are_never_built(tmp_path, field, monkeypatch):
    monkeypatch.setattr(docbin, "_OBJECTS_ALWAYS_ALLOWED", 10_000)
    monkeypatch.setattr(docbin, "_OBJECTS_PER_BYTE", 1)
    bomb = tmp_path / "bomb.spacy"
    bomb.write_bytes(zlib.compress(b"\x81" + field))
    for command in (["inspect", bomb], ["convert", bomb, tmp_path / "new"]):
        assert "objects" in endian_safe(*command, expect=2)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="corrupt"):
            list(read_texts(bomb))
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_objects_are_counted_exactly():
    numbers = [None, True, 1.5, *(sign * 2**bits for sign in (1, -1) for bits in (0, 7, 9, 17, 33))]
    sized = [kind * size for kind in ("\u0450", b"\x90") for size in (3, 40, 300, 70_000)]
    sized += [srsly.msgpack.ExtType(1, b"\x9f" * n) for n in (1, 2, 3, 4, 8, 16, 300, 70_000)]
    message = [*numbers, *sized, {"a": []}, dict.fromkeys(range(20))]
    data, count = msgpack.pack(message), 1 + len(message) + 2 + 40
    msgpack.limit_objects(data, "it", count)
    assert msgpack.unpack(data, "it") == message
    with pytest.raises(ValueError, match=f"it unpacks to more than the limit of {count - 1} "):
        msgpack.limit_objects(data, "it", count - 1)


def test_a_corpus_with_many_categories_is_within_the_limit(tmp_path, vocab, monkeypatch):
    monkeypatch.setattr(docbin, "_OBJECTS_ALWAYS_ALLOWED", 0)
    docs = [Doc(vocab, ["Ticket", str(number)]) for number in range(100)]
    for number, doc in enumerate(docs):
        doc.cats = {f"c{label}": float(label == number) for label in range(300)}
    (tmp_path / "cats.spacy").write_bytes(handmade.packed(handmade.docbin_message(docs, "little")))
    endian_safe("inspect", tmp_path / "cats.spacy")
    assert len(list(read_texts(tmp_path / "cats.spacy"))) == 100


def test_a_docbin_of_countless_or_endless_documents_is_refused(tmp_path, vocab, monkeypatch):
    monkeypatch.setattr(file, "MAX_CHARACTERS", 10_000)
    message = handmade.docbin_message([Doc(vocab, ["long" * 100] * 100)], "little")
    for changes, cause in (
        ({}, "document 1 is longer"),
        ({"lengths": message["lengths"] + bytes(8_000_000)}, "1,000,000 objects"),
    ):
        (tmp_path / "bomb.spacy").write_bytes(handmade.packed(message | changes))
        with pytest.raises(ValueError, match=cause):
            next(read_texts(tmp_path / "bomb.spacy"))


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("t.txt.gz", b"a\n" * 5000, "1,000 documents"),
        ("t.json.gz", b"[" + b'"a",' * 5000, "1,000 documents"),
        ("t.txt.gz", (b"a" * 9999 + b"\n") * 900, "200 times its size"),
        ("t.txt.gz", b"a" * 50_000, "line 1 is longer"),
        ("t.json.gz", b'[{"a": [' + b"[]," * 20_000, "item 1 is longer"),
    ],
    ids=["lines", "items", "bytes", "line", "item"],
)
def test_a_gzip_bomb_gives_no_document(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(docbin, "_OBJECTS_ALWAYS_ALLOWED", 1000)
    monkeypatch.setattr(source, "_ALWAYS_ALLOWED", 100_000)
    monkeypatch.setattr(lines, "MAX_CHARACTERS", 20_000)
    monkeypatch.setattr(json_values, "MAX_CHARACTERS", 20_000)
    (tmp_path / name).write_bytes(gzip.compress(content))
    with pytest.raises(ValueError, match=cause):
        next(read_texts(tmp_path / name))


def test_damaged_gzip_is_refused(tmp_path):
    whole = gzip.compress(b"One.\nTwo.\n")
    for damaged in (whole[:-3], whole[:12], whole[:-8] + bytes(8), whole[:10] + b"\xff" * 20):
        (tmp_path / "t.txt.gz").write_bytes(damaged)
        with pytest.raises(ValueError, match="truncated or corrupt"):
            list(read_texts(tmp_path / "t.txt.gz"))


def test_a_message_of_several_lines_has_line_breaks(tmp_path):
    (tmp_path / "texts.txt").write_text("Ada left.")
    said = endian_safe("record", "absent", tmp_path / "texts.txt", "-o", tmp_path / "r", expect=2)
    assert "\n  If it has custom components" in said and "\\n" not in said


def test_a_long_cell_is_read_and_the_programs_own_limit_on_cells_stays(tmp_path):
    (tmp_path / "texts.csv").write_text(f'id,text\n1,"{"word " * 50_000}"')
    assert [len(each.text) for each in read_texts(tmp_path / "texts.csv")] == [250_000]
    assert csv.field_size_limit() == 131_072
