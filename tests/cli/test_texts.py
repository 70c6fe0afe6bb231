import csv
import gzip
import io
import json
import os
import random
import sys
import tracemalloc
from pathlib import Path

import pytest
from spacy.tokens import Doc

from support import handmade
from thinc_endian_safe.audit.texts import decoding, json_values, lines, read_texts
from thinc_endian_safe.formats import docbin

pytestmark = pytest.mark.slow_on_s390x

TEXTS = ["Zoë wired 40 € to Łódź.", "It was\u2028late.", "Fine."]
AWKWARD = ['"Stop," she said; twice.', "Two\nlines,\tand a tab", "Zoë", '5" nails']


def read(path, content, encoding=None, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [each.text for each in read_texts(path, encoding, **options)]


def table(rows, **dialect):
    content = io.StringIO()
    csv.writer(content, **dialect).writerows(rows)
    return content.getvalue()


@pytest.fixture
def forms(vocab):
    """TEXTS in each format."""
    objects = [{"id": 1, "text": text} for text in TEXTS]
    rows = [("id", "text"), *enumerate(TEXTS)]
    written = {
        "text": "\n".join(TEXTS),
        "jsonl": "\n".join(map(json.dumps, objects)),
        "json": json.dumps(objects, indent=2),
        "csv": table(rows),
        "tsv": table(rows, delimiter="\t"),
    }
    message = handmade.docbin_message([Doc(vocab, [text], [False]) for text in TEXTS], "big")
    return {name: text.encode() for name, text in written.items()} | {
        "spacy": handmade.packed(message)
    }


def piped(content, **options):
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    try:
        return [each.text for each in read_texts(Path(f"/dev/fd/{reading}"), **options)]
    finally:
        os.close(reading)


@pytest.mark.parametrize("suffix", [".txt", ".jsonl", ".json"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n\n \n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_files_as_people_save_them(tmp_path, suffix, newline, mark, encoding):
    as_json = [json.dumps({"id": 1, "text": text}, ensure_ascii=False) for text in TEXTS]
    content = mark + newline.join(TEXTS if suffix == ".txt" else as_json)
    assert read(tmp_path / f"texts{suffix}", content.encode(encoding)) == TEXTS


@pytest.mark.parametrize("encoding", ["cp1252", "cp500"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    content = "Fine.\nZoë paid.\n".encode(encoding)
    with pytest.raises(ValueError, match=r"line \d is not utf-8 text.*--encoding"):
        read(tmp_path / "texts", content)
    assert read(tmp_path / "texts", content, encoding) == ["Fine.", "Zoë paid."]


@pytest.mark.parametrize("order", ["little", "big"])
def test_a_corpus_of_either_order(tmp_path, vocab, order):
    docs = [Doc(vocab, ["Zoë", "paid", "."], [True, False, False]), Doc(vocab, ["VERB"], [True])]
    content = handmade.packed(handmade.docbin_message(docs, order))
    assert read(tmp_path / "texts.spacy", content) == ["Zoë paid.", "VERB "]


@pytest.mark.parametrize("reverse_fields", [False, True])
def test_a_corpus_larger_than_any_buffer(tmp_path, vocab, reverse_fields):
    rng = random.Random(0)
    docs = [Doc(vocab, [f"w{rng.randrange(9000)}" for _ in range(n % 900)]) for n in range(200)]
    fields = list(handmade.docbin_message(docs, handmade.FOREIGN).items())
    content = handmade.packed(dict(reversed(fields) if reverse_fields else fields))
    assert read(tmp_path / "texts.spacy", content) == [doc.text for doc in docs]
    for damaged in (content[:-1], content[:-1] + bytes([content[-1] ^ 1]), content[:5000]):
        with pytest.raises(ValueError, match="truncated|corrupt"):
            read(tmp_path / "texts.spacy", damaged)


def test_a_corpus_past_the_limit_is_refused(tmp_path, vocab, monkeypatch):
    monkeypatch.setattr(docbin, "_ALWAYS_ALLOWED", 1000)
    message = handmade.docbin_message([Doc(vocab, ["paid"])], "little")
    with pytest.raises(ValueError, match="more than the limit"):
        read(tmp_path / "bomb.spacy", handmade.packed(message | {"tokens": bytes(10**8)}))


@pytest.mark.parametrize("line", ["{", '{"text": 3}', "[1]", '"\\ud800"'])
def test_a_bad_line_of_jsonl_is_named(tmp_path, line):
    with pytest.raises(ValueError, match="texts.jsonl: line 3"):
        read(tmp_path / "texts.jsonl", f'"fine"\n\n{line}\n'.encode())


@pytest.mark.parametrize("name", ["text", "jsonl", "json", "csv", "tsv", "spacy"])
def test_each_format_from_each_source(tmp_path, forms, monkeypatch, name):
    for content, end in ((forms[name], ""), (gzip.compress(forms[name]), ".gz")):
        assert read(tmp_path / f"TEXTS.{name}{end}".upper(), content) == TEXTS
        assert read(tmp_path / "misnamed.csv", content, format=name) == TEXTS
        assert piped(content, format=name) == TEXTS
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert [each.text for each in read_texts(Path("-"), format=name)] == TEXTS


def test_without_a_name_only_plain_text_is_read(tmp_path, forms):
    assert piped(forms["text"]) == TEXTS
    assert piped(b"[1] In this text, a note.\n") == ["[1] In this text, a note."]
    for name in ("jsonl", "json", "csv", "tsv", "spacy"):
        with pytest.raises(ValueError, match="--format"):
            piped(forms[name])
        with pytest.raises(ValueError, match="--format"):
            read(tmp_path / "texts.gz", gzip.compress(forms[name]))


def test_places_and_progress(tmp_path, forms):
    last = {"text": "line", "jsonl": "line", "json": "item", "spacy": "document"}
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
        *_, text = read_texts(tmp_path / name, format=name)
        assert text[1:] == (f"{last[name]} 3" if name in last else "row 4", 1)


def test_bad_arguments_are_refused_at_the_call(tmp_path):
    with pytest.raises(OSError, match="is not a file of texts"):
        read_texts(tmp_path / "absent")
    with pytest.raises(ValueError, match="'xml' is not a format.*jsonl"):
        read_texts(tmp_path, format="xml")
    for encoding in ("klingon", "hex"):
        with pytest.raises(ValueError, match="not a text encoding"):
            read_texts(tmp_path, encoding)


def test_a_column_is_never_ignored(tmp_path):
    with pytest.raises(ValueError, match="--column is for CSV"):
        read(tmp_path / "export.txt", "id,body\n1,Fine.\n", column="body")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_few_bytes_of_unmarked_utf16_must_be_named(tmp_path, encoding):
    with pytest.raises(ValueError, match="--encoding"):
        read(tmp_path / "texts", "OK!\n".encode(encoding))
    assert read(tmp_path / "texts", "OK!\n".encode(encoding), encoding) == ["OK!"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["OK!", "é", "." * 40, "中文", "😀😀", "\x1b[31mred", "№5 ±½"])
def test_short_and_odd_texts_keep_their_encoding(tmp_path, text, encoding):
    for count in (1, 2, 30):
        assert read(tmp_path / "texts", (f"{text}\n" * count).encode(encoding)) == [text] * count


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_the_sample_may_end_anywhere(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", 64)
    for plain in (1, 2, 3, 4, 100):
        texts = ["a" * plain + " b", "😀" * 40]
        assert read(tmp_path / "texts", "\n".join(texts).encode(encoding)) == texts


@pytest.mark.parametrize(
    "text, encoding", [("Zoë\n", "cp1252"), ("a\n", "cp500"), ("中文", "shift_jis")]
)
def test_a_code_page_is_not_taken_for_utf16(tmp_path, text, encoding):
    with pytest.raises(ValueError, match="--encoding"):
        read(tmp_path / "texts", text.encode(encoding))


@pytest.mark.parametrize("encoding", ["cp500", "cp1047", "utf-8"])
@pytest.mark.parametrize(
    "name, content",
    [
        ("t.txt", "One [1].|Two.|"),
        ("t.jsonl", '"One [1]."|{"text": "Two."}|'),
        ("t.json", '[|"One [1].",|{|"text": "Two."}|]|'),
        ("t.csv", 'id,text|1,"One [1]."|2,Two.|'),
    ],
)
def test_zos_line_ends(tmp_path, name, content, encoding):
    end = "\x85".encode() if encoding == "utf-8" else b"\x15"
    content = end.join(line.encode(encoding) for line in content.split("|"))
    named = None if encoding == "utf-8" else encoding
    assert read(tmp_path / name, content, named) == ["One [1].", "Two."]


@pytest.mark.parametrize("row_end", ["\n", "\r\n", "\r", "\x85"], ids=ascii)
@pytest.mark.parametrize("name, delimiter", [("t.csv", ","), ("t.tsv", "\t")])
def test_line_ends_inside_a_cell_stay_as_they_are(tmp_path, monkeypatch, name, delimiter, row_end):
    texts = [f"Dear Ada,{end}it is paid.{end}{end}Chen" for end in ("\r\n", "\n", "\r", "\x85")]
    rows = [f"id{delimiter}text", *(f'"a\r\nb"{delimiter}"{text}"' for text in texts * 9)]
    monkeypatch.setattr(lines, "_FIRST_CHUNK", 64)
    monkeypatch.setattr(lines, "_CHUNK", 7)  # So that some end between CR and LF.
    content = "".join(row + row_end for row in rows).encode()
    assert read(tmp_path / name, content) == texts * 9


def test_a_stray_nel_stays_in_its_text(tmp_path):
    assert read(tmp_path / "t.txt", "Wait\x85 no.\nYes.\n") == ["Wait\x85 no.", "Yes."]
    assert read(tmp_path / "t.json", '["Wait\x85 no."]') == ["Wait\x85 no."]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    "name, delimiter, start, encoding",
    [
        ("t.csv", ",", "", "utf-8-sig"),
        ("t.csv", ";", "", "utf-8"),
        ("t.csv", "^", "sep=^\r\n", "utf-8-sig"),
        ("t.csv", "\t", "\r\n", "utf-8"),
        ("t.tsv", "\t", "", "utf-16"),
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, name, delimiter, start, encoding, quoting):
    rows = [("Id, first", " Text ", ""), *((1, text, "") for text in AWKWARD), ("", "", "")]
    content = start + table(rows, delimiter=delimiter, quoting=quoting)
    assert read(tmp_path / name, content.encode(encoding)) == AWKWARD


@pytest.mark.parametrize(
    "texts",
    [
        ['"Stop," she said.', "Fine."],
        ['"Stop"', "Fine."],
        ['"It opens', "goes on", 'and closes."'],
        ['"Stop, now"', "Well, fine."],
    ],
)
def test_tsv_with_bare_quotes(tmp_path, texts):
    assert read(tmp_path / "t.tsv", "id\ttext\n" + "".join(f"1\t{t}\n" for t in texts)) == texts


@pytest.mark.parametrize(
    "content, column",
    [
        ('text\nYes, fine.\n"No."\n', None),
        ('review\n"Yes, fine."\nNo.\n', None),
        ("Customer's words\nYes, fine.\nNo.\n", "customer's words"),
        ('"Yes, fine."\nNo.\n', "no-header:1"),
        ("1;Yes, fine.\n2;No.\n", "no-header:2"),
        ('Export,,\n\n# From May\nid,text,\n1,"Yes, fine."\n2,No.\n', None),
        ('text,body\na,"Yes, fine."\nb,\nc,No.\n', "Body"),
        ('id, text\n1, "Yes, fine."\nid, text\n2, No.,,\n', None),
    ],
)
def test_the_column_of_texts(tmp_path, content, column):
    assert read(tmp_path / "t.csv", content, column=column) == ["Yes, fine.", "No."]


@pytest.mark.parametrize(
    "content, message",
    [
        ("id;body\n1;Fine.\n", "'id', 'body'.*--column"),
        ("text,text\na,b\n", "more than one column"),
        ("It was late.\nFine.\n", "no-header:1"),
        ("apple\npear\nplum\n", "no-header:1"),
        ("Export,May\nid,text\n1,Fine.\n", "title"),
        ("id,text\n1,Fine.\n2,Yes, fine.\n", "row 3 has 3 cells"),
        ("text,label\nTwo\nlines,good\n", "row 2 has 1 cells"),
        ('id,text\n1,"Never closed\n2,Fine.\n', "row 2 is not sound"),
    ],
)
def test_an_ambiguous_table_gets_a_message(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "t.csv", content)


def test_a_tsv_without_tabs_is_csv_or_a_lone_column(tmp_path):
    assert read(tmp_path / "t.tsv", "id;text\n1;Yes, fine.\n") == ["Yes, fine."]
    assert read(tmp_path / "t.tsv", 'text\n"Yes," I said.\n') == ['"Yes," I said.']


def test_a_key_of_json_is_named_like_a_column(tmp_path):
    content = '[{"id": 1, "body": "Fine."}]'
    assert read(tmp_path / "t.json", content, column="body") == ["Fine."]
    with pytest.raises(ValueError, match="item 1 .*'id', 'body'.*--column"):
        read(tmp_path / "t.json", content)


@pytest.mark.parametrize("content", ['["a", "b"', '["a", "b', '["a" "b"]', '["a"]\n["b"]', "["])
def test_a_broken_array_is_refused(tmp_path, content):
    with pytest.raises(ValueError, match="item|after the array"):
        read(tmp_path / "t.json", content)


def test_json_may_be_cut_into_chunks_anywhere():
    items = [{"n": [-1.5e-10, True, None, float("-inf")], "text": "😀\n" + t} for t in AWKWARD]
    content = json.dumps(items, indent=1)
    for at in range(1, len(content)):
        found = json_values.documents(iter([content[:at], content[at:]]), None)
        assert [text for text, _ in found] == [item["text"] for item in items]


def test_a_long_text(tmp_path):
    text = "A long, long line.\n" * 20_000
    assert read(tmp_path / "t.csv", table([("id", "text"), (1, text)])) == [text]
    assert read(tmp_path / "t.json", json.dumps([text, text])) == [text, text]


@pytest.mark.parametrize("name", ["t.txt", "t.jsonl", "t.json", "t.csv", "t.tsv", "t.txt.gz"])
def test_memory_stays_flat(tmp_path, monkeypatch, name):
    monkeypatch.setattr(lines, "_FIRST_CHUNK", 2**14)
    row = '"' + "A long text. " * 500 + '"'
    content = {"t.json": f"[{','.join([row] * 1000)}]"}.get(name, '"text"\n' + f"{row}\n" * 999)
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(content.encode()))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_texts(tmp_path / name)) >= 999
        assert tracemalloc.get_traced_memory()[1] < len(content) / 2
    finally:
        tracemalloc.stop()


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def test_a_folder_has_one_document_per_file(tmp_path):
    files = {
        "b.txt": "Zoë\r\npaid.\r\n".encode("utf-16"),
        "a/z.gz": gzip.compress(b"First."),
        "c": b"Last.",
        "empty.txt": b"",
    }
    write_folder(tmp_path, files | dict.fromkeys([".DS_Store", ".git/index", "Thumbs.db"], b"\0"))
    assert [text[:2] for text in read_texts(tmp_path)] == [
        ("First.", "a/z.gz"),
        ("Zoë\r\npaid.", "b.txt"),
        ("Last.", "c"),
    ]
    write_folder(tmp_path, {"logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"})
    with pytest.raises(ValueError, match="logo.png: line 1 is not utf-8"):
        list(read_texts(tmp_path))


def test_a_folder_of_parts_needs_its_format(tmp_path):
    write_folder(tmp_path, {"_SUCCESS": b"", "0.csv": b"text\nOne.\n", "1.csv": b"text\nTwo.\n"})
    with pytest.raises(ValueError, match="--format csv"):
        list(read_texts(tmp_path))
    found = [text[:2] for text in read_texts(tmp_path, format="csv")]
    assert found == [("One.", "0.csv, row 2"), ("Two.", "1.csv, row 2")]
