"""Splits characters at any system's line ends, and refuses what is not text."""

import io
import itertools
import re
from collections import deque
from collections.abc import Iterator

from .text import MAX_CHARACTERS, Documents, is_unicode, too_long

_CHUNK, _FIRST_CHUNK = 2**14, 2**20
_NEL = "\x85"
_LINE_END, _LINE_END_OR_NEL = re.compile("\r\n?|\n"), re.compile(f"\r\n?|\n|{_NEL}")
_REMEDY = (
    "If the file has another encoding, name it, as in --encoding cp1252 or --encoding cp1047. "
    "If it is a DocBin, add --format spacy."
)


class Line(str):
    """A line that ended otherwise than with "\\n". Inside a cell, that end is part of the text."""

    end: str


def chunks(file: io.TextIOWrapper, quoted: str | None = None) -> Iterator[str]:
    """The text in pieces, with "\\n" for each line end. `quoted` matches the format's strings."""
    return (plain for plain, _, _ in _pieces(file, quoted))


def as_written(file: io.TextIOWrapper) -> Iterator[str]:
    return (written for _, written, _ in _pieces(file, None))


def with_their_ends(file: io.TextIOWrapper, quoted: str) -> Iterator[str]:
    """As `lines`, but any line that did not end with "\\n" is a `Line`."""
    ends: deque[str] = deque()

    def plain_chunks() -> Iterator[str]:
        for plain, written, line_end in _pieces(file, quoted):
            ends.extend(line_end.findall(written))
            yield plain

    for line in lines(plain_chunks()):
        if ends and (end := ends.popleft()) != "\n":
            (line := Line(line)).end = end
        yield line


def _pieces(
    file: io.TextIOWrapper, quoted: str | None
) -> Iterator[tuple[str, str, re.Pattern[str]]]:
    """Each with "\\n" for its line ends, as it was written, and with the pattern of those ends."""
    line, held = 1, ""
    try:
        head = file.read(_FIRST_CHUNK)
        splits_at_nel = _splits_at_nel(_LINE_END.sub("\n", head), file.encoding, quoted)
        line_end = _LINE_END_OR_NEL if splits_at_nel else _LINE_END
        for chunk in itertools.chain([head], iter(lambda: file.read(_CHUNK), ""), [""]):
            # A CR waits for the next chunk, which may start with its LF.
            written, held = held + chunk.removesuffix("\r"), "\r" * chunk.endswith("\r")
            plain = line_end.sub("\n", written)
            _check(plain, line, file.encoding)
            line += plain.count("\n")
            if written:
                yield plain, written, line_end
    except UnicodeError as error:
        raise ValueError(f"it is not {file.encoding} text ({error}). {_REMEDY}") from None


def _splits_at_nel(head: str, encoding: str, quoted: str | None) -> bool:
    """z/OS ends lines with NEL. Among other line ends, it is a mangled ellipsis inside a text."""
    if _NEL.encode(encoding, "ignore") == b"\x15":  # EBCDIC
        return True
    if quoted and _NEL in head:
        head = re.sub(quoted, "", head)
    return _NEL in head and "\n" not in head.removesuffix(_NEL + "\n")


def _check(chunk: str, line: int, encoding: str) -> None:
    if "\0" in chunk or not is_unicode(chunk):
        sound = re.split("[\0\ud800-\udfff]", chunk, maxsplit=1)[0]
        fault = "has a NUL character" if chunk[len(sound)] == "\0" else f"is not {encoding} text"
        line += sound.count("\n")
        raise ValueError(f"line {line} {fault}. {_REMEDY}")


def lines(chunks: Iterator[str]) -> Iterator[str]:
    """Every line, blank or not, without its end."""
    count, rest = 0, ""
    for chunk in chunks:
        pieces = chunk.split("\n")
        rest += pieces[0]
        if len(rest) > MAX_CHARACTERS:
            raise too_long(f"line {count + 1}")
        if len(pieces) > 1:
            pieces[0], rest = rest, pieces[-1]
            count += len(pieces) - 1
            yield from map(trimmed, pieces[:-1])
    if rest:
        yield trimmed(rest)


def trimmed(text: str) -> str:
    """Files joined with `cat` have a byte-order mark inside, and DOS tools end with ^Z."""
    return text.lstrip("\ufeff").rstrip("\x1a")


def one_per_line(chunks: Iterator[str]) -> Documents:
    return ((line, f"line {n}") for n, line in enumerate(lines(chunks), 1) if line.strip())
