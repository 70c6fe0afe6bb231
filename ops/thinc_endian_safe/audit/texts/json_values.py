"""JSON, one value at a time: the lines of JSONL, or the items of one array.

`json` parses each value, and this module only finds where the next begins. Of the libraries that
stream, ijson refuses the NaN that Python writes, and json-stream drops what follows an array.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from . import columns
from .text import MAX_CHARACTERS, Documents, is_unicode, too_long

QUOTED = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
# Also the byte-order marks of joined files, and DOS's ^Z.
_BLANK = re.compile(r"[\s\ufeff\x1a]*")
_FORMS = 'Write one array, or one whole object on each line, such as {"text": "..."}.'
_STRING = re.compile(QUOTED)
_DECODER = json.JSONDecoder()


def documents(chunks: Iterator[str], key: str | None) -> Documents:
    scanner = _Scanner(chunks)
    for value, place in _items(scanner) if scanner.take("[") else _sequence(scanner):
        yield _text_in(value, key or columns.DEFAULT, place), place


class _Scanner:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._buffer, self._at, self.line = chunks, "", 0, 1

    def peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while True:
            blank = _BLANK.match(self._buffer, self._at)
            self._move_to(blank.end() if blank else self._at)
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self, place: str) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                # A value that the buffer cuts short fails in its last string or its last word.
                last = _STRING.match(self._buffer, error.pos)
                is_cut = (last.end() if last else error.pos) > len(self._buffer) - 16
                if is_cut and len(self._buffer) - self._at > MAX_CHARACTERS:
                    raise too_long(place) from None
                if not (is_cut and self._read_more()):
                    raise ValueError(f"{place} is not JSON ({error.msg}). {_FORMS}") from None
            except (ValueError, RecursionError) as error:
                raise ValueError(f"{place} is not JSON ({error}). {_FORMS}") from None
            else:
                self._move_to(end)
                return value

    def _move_to(self, end: int) -> None:
        self.line += self._buffer.count("\n", self._at, end)
        self._at = end

    def _read_more(self) -> bool:
        """It doubles what is pending, so that a long value is parsed only a few times."""
        pieces = [self._buffer[self._at :]]
        missing = min(len(pieces[0]), MAX_CHARACTERS - len(pieces[0]))
        for chunk in self._chunks:
            pieces.append(chunk)
            missing -= len(chunk)
            if missing < 0:
                break
        self._buffer, self._at = "".join(pieces), 0
        return len(pieces) > 1


def _sequence(scanner: _Scanner) -> Iterator[tuple[Any, str]]:
    while scanner.peek():
        place = f"line {scanner.line}"
        yield scanner.value(place), place


def _items(scanner: _Scanner) -> Iterator[tuple[Any, str]]:
    count = 0
    while not scanner.take("]"):
        if count and not scanner.take(","):
            raise ValueError(f"the array has no comma or ] after item {count}. Is it cut short?")
        count += 1
        yield scanner.value(f"item {count}"), f"item {count}"
    if scanner.peek():
        raise ValueError(f"line {scanner.line} goes on after the array's end. {_FORMS}")


def _text_in(value: Any, key: str, place: str) -> str:
    if isinstance(value, dict) and key not in value:
        keys = list(value)
        found = columns.matching(keys, key)
        if len(found) != 1:
            raise ValueError(
                f"{place} has no key {key!r}. Its keys are {columns.listed(keys)}. "
                "Name the one that holds the text with --column."
            )
        key = keys[found[0]]
    text = value[key] if isinstance(value, dict) else value
    if not isinstance(text, str):
        raise ValueError(f'{place} must be a string, or an object whose "{key}" is a string')
    if not is_unicode(text):
        raise ValueError(f"{place} has half of a surrogate pair in its text")
    return text
