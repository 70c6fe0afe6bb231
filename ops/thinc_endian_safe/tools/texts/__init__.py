"""Reads the texts to record: one document per line, JSONL or a DocBin."""

import codecs
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...formats import docbin_texts

MAX_LINE = 16_000_000
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
# UTF-32's marks go first, because its little-endian one begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


class Text(NamedTuple):
    text: str
    place: str  # Such as "line 7".
    progress: float


def read_texts(path: Path, encoding: str | None = None) -> Iterator[Text]:
    try:
        if path.suffix.lower() == ".spacy":
            yield from _from_docbin(path)
        elif path.suffix.lower() in _JSON_SUFFIXES:
            yield from map(_from_json, _lines(path, encoding))
        else:
            yield from _lines(path, encoding)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _from_docbin(path: Path) -> Iterator[Text]:
    corpus = docbin_texts.read_words(path)
    count = len(corpus.message["lengths"]) // 4
    for number, text in enumerate(docbin_texts.texts(corpus), 1):
        yield Text(text, f"document {number}", number / count)


def _detect_encoding(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero half of its spaces and Latin letters.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(head) // 32):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _lines(path: Path, encoding: str | None) -> Iterator[Text]:
    size = path.stat().st_size
    with path.open("rb") as raw:
        encoding = encoding or _detect_encoding(raw.peek(4096)[:4096])
        try:
            # Escaping keeps bad bytes in place, so that the error can name their line.
            file = io.TextIOWrapper(raw, encoding, errors="surrogateescape")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding") from None
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            # Files joined with `cat` have a byte-order mark inside, and DOS tools end with ^Z.
            line = line.removesuffix("\n").lstrip("\ufeff").rstrip("\x1a")
            if len(line) > MAX_LINE:
                raise ValueError(f"line {number} is longer than {MAX_LINE:,} characters")
            if "\0" in line or not _is_unicode(line):
                fault = "has a NUL character" if "\0" in line else f"is not {encoding} text"
                raise ValueError(
                    f"line {number} {fault}. If the file has another encoding, "
                    "name it, as in --encoding cp1252 or --encoding cp500."
                )
            if line.strip():
                yield Text(line, f"line {number}", raw.tell() / size if size else 0)


def _from_json(line: Text) -> Text:
    try:
        value = json.loads(line.text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{line.place} is not JSON ({getattr(error, 'msg', error)}). "
            'JSONL has one whole object on each line, such as {"text": "..."}.'
        ) from None
    text = value.get("text") if isinstance(value, dict) else value
    if not isinstance(text, str):
        raise ValueError(f'{line.place} must be a string, or an object whose "text" is a string')
    if not _is_unicode(text):
        raise ValueError(f"{line.place} has half of a surrogate pair in its text")
    return line._replace(text=text)


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
