"""Reads the texts to record, in the forms that docs/reference/texts.md describes."""

from collections.abc import Iterator
from pathlib import Path

from ...disk import paths
from . import file, folder
from .decoding import check_encoding
from .file import FORMATS, Options
from .source import is_standard_input
from .text import Text

__all__ = ["FORMATS", "Text", "read_texts"]


def read_texts(
    source: Path, encoding: str | None = None, column: str | None = None, format: str | None = None
) -> Iterator[Text]:
    """Raises ValueError or OSError: at once for bad arguments, and later for bad contents."""
    if format and format.lower() not in FORMATS:
        raise ValueError(f"{format!r} is not a format of texts. Use one of {', '.join(FORMATS)}.")
    if encoding:
        check_encoding(encoding)
    options = Options(encoding, column, format and format.lower())
    if is_standard_input(source):
        return _naming("standard input", file.texts(source, options))
    paths.refuse_link_loop(source)
    if not source.exists():
        raise FileNotFoundError(f"{source} is not a file of texts")
    return _naming(str(source), (folder if source.is_dir() else file).texts(source, options))


def _naming(name: str, texts: Iterator[Text]) -> Iterator[Text]:
    try:
        yield from texts
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
