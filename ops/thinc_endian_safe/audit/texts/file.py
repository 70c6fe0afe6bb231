"""The texts in one file or stream, by its format."""

import itertools
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...formats import docbin, docbin_stream
from . import json_values, lines, tables
from .decoding import decoded
from .source import Source, is_stream, opened
from .text import MAX_CHARACTERS, Documents, Text

FORMATS = ("text", "jsonl", "json", "csv", "tsv", "spacy")
NO_COLUMNS = "--column is for CSV, TSV and JSON. If it is one of them, add --format."
_SUFFIXES = {".txt": "text", ".ndjson": "jsonl"} | {f".{name}": name for name in FORMATS}
_REHEARSED_BYTES = 2**20
_NOT_PLAIN = {
    "JSON": re.compile(r'\s*(\{\s*"|\[\s*(\{|"|$)|"([^"\\\n]|\\.)*" *(\n|$))'),
    "a table": re.compile(r'\s*(sep=.\n|([^\n]*[,;\t|] ?)?"?text"?([,;\t|]\S|\n))', re.IGNORECASE),
}


class Options(NamedTuple):
    encoding: str | None
    column: str | None
    format: str | None


def format_in_name(path: Path) -> str | None:
    return _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def texts(path: Path, options: Options) -> Iterator[Text]:
    options = options._replace(format=options.format or format_in_name(path))
    if not is_stream(path):
        with opened(path) as source:
            # A bomb would reach its limit only after hours in the pipeline.
            if source.is_gzip and source.size() < _REHEARSED_BYTES:
                deque(_limited(source, options), maxlen=0)
            elif not source.is_gzip:
                options = options._replace(format=options.format or "text")
    with opened(path) as source:
        yield from _limited(source, options)


def _limited(source: Source, options: Options) -> Iterator[Text]:
    if options.column and options.format in (None, "text", "spacy"):
        raise ValueError(NO_COLUMNS)
    if options.format == "spacy":
        yield from _from_docbin(source)
        return
    for count, (text, place) in enumerate(_documents(source, options), 1):
        if source.is_gzip and count > (limit := docbin.max_items(source.size())):
            raise ValueError(
                f"it decompresses to more than the limit of {limit:,} documents. "
                "If it is sound, unzip it first."
            )
        yield Text(text, place, source.progress())


def _from_docbin(source: Source) -> Iterator[Text]:
    corpus = docbin_stream.read_words(source.content, source.size)
    source.content.read(1)  # Reaching the end makes gzip check its CRC.
    count = len(corpus.message["lengths"]) // 4
    for number, text in enumerate(docbin_stream.texts(corpus, MAX_CHARACTERS), 1):
        yield Text(text, f"document {number}", number / count)


def _documents(source: Source, options: Options) -> Documents:
    file = decoded(source.content, options.encoding)
    if options.format in ("json", "jsonl"):
        return json_values.documents(lines.chunks(file, json_values.QUOTED), options.column)
    if options.format in ("csv", "tsv"):
        table = lines.with_their_ends(file, tables.QUOTED)
        return tables.documents(table, options.column, options.format == "tsv")
    chunks = lines.chunks(file)
    return lines.one_per_line(chunks if options.format else _if_plain(chunks))


def _if_plain(chunks: Iterator[str]) -> Iterator[str]:
    """With no name to go by, markup must not become documents in silence."""
    head = next(chunks, "")
    for kind, pattern in _NOT_PLAIN.items():
        if pattern.match(lines.trimmed(head[:4096])):
            formats = ", ".join(FORMATS)
            raise ValueError(f"it starts like {kind}. Name its format with --format: {formats}.")
    return itertools.chain([head], chunks)
