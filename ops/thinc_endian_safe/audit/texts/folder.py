"""The texts in a folder: one document per file, unless a format is named for them all."""

from collections.abc import Iterator
from pathlib import Path

from ...disk import folders
from . import file, lines
from .decoding import decoded
from .source import opened
from .text import MAX_CHARACTERS, Text, too_long

# What file managers and archivers leave behind, besides hidden files.
_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__")


def texts(folder: Path, options: file.Options) -> Iterator[Text]:
    files = (path for path in folders.entries(folder, _is_litter) if not path.is_dir())
    names = [path.relative_to(folder).as_posix() for path in files]
    for done, name in enumerate(names):
        try:
            for text, place, share in _in_file(folder / name, options):
                yield Text(text, f"{name}, {place}" if place else name, (done + share) / len(names))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def _in_file(path: Path, options: file.Options) -> Iterator[Text]:
    if not path.is_file():
        raise ValueError("it is not a regular file, or it is a link to nothing")
    if options.format not in (None, "text"):
        # Spark leaves an empty _SUCCESS beside its parts.
        yield from file.texts(path, options) if path.stat().st_size else ()
        return
    named = options.format or file.format_in_name(path) or "text"
    if named != "text":
        raise ValueError(
            f"its name says {named}. Add --format {named} to read every file as that, or "
            "--format text to take each file as one document."
        )
    if options.column:
        raise ValueError(file.NO_COLUMNS)
    if (text := _whole(path, options.encoding)).strip():
        yield Text(text, "", 1)


def _whole(path: Path, encoding: str | None) -> str:
    text = ""
    with opened(path) as source:
        for chunk in lines.as_written(decoded(source.content, encoding)):
            text += chunk
            if len(text) > MAX_CHARACTERS:
                raise too_long("it")
    # Whether a file ends with a line end is up to its editor.
    return lines.trimmed(text).rstrip("\r\n\x85")
