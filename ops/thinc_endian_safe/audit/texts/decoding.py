"""Turns bytes into characters."""

import io
from typing import BinaryIO

import chardet
import ebcdic  # noqa: F401 (importing it registers cp1047 and its kin)

from .source import rejoined

_SAMPLE_BYTES = 2**16
# A wrong guess between code pages would change texts in silence, so those must be named.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise ValueError(f"{encoding!r} is not a text encoding") from None


def decoded(content: BinaryIO, encoding: str | None) -> io.TextIOWrapper:
    """Bad bytes stay in place as surrogates, so that an error can name their line. So do CRs."""
    head = content.read(_SAMPLE_BYTES)
    if not encoding:
        found = chardet.detect(head, include_encodings=_UNICODE, no_match_encoding="utf-8")
        encoding = found["encoding"] or "utf-8"
    whole = rejoined(head, content)
    return io.TextIOWrapper(whole, encoding.lower(), "surrogateescape", newline="")
