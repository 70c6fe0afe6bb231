import json

import pytest
from spacy.tokens import Doc

from support import handmade
from thinc_endian_safe.parity.texts import read_texts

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


@pytest.mark.parametrize("line", ["{", '{"text": 3}', "[1]", '"\\ud800"'])
def test_a_bad_line_of_jsonl_is_named(tmp_path, line):
    with pytest.raises(ValueError, match="texts.jsonl: line 3"):
        read(tmp_path / "texts.jsonl", f'"fine"\n\n{line}\n'.encode())
