import json
import random

import pytest
from spacy.tokens import Doc

from support import handmade
from thinc_endian_safe.formats import docbin
from thinc_endian_safe.tools.texts import read_texts

TEXTS = ["Zoë wired 40 € to Łódź.", "It was\u2028late.", "Fine."]


def read(path, content, encoding=None):
    path.write_bytes(content)
    return [each.text for each in read_texts(path, encoding)]


@pytest.mark.parametrize("suffix", [".txt", ".jsonl"])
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
