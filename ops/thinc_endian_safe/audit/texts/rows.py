"""Splits the lines of CSV and TSV into cells."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from importlib import util
from typing import Any

from .text import MAX_CHARACTERS

_SAMPLE_CHARACTERS = 2**18
# The limit on a cell belongs to the module, so we have an instance of it to ourselves.
_SPEC: Any = util.find_spec("_csv")
csv: Any = util.module_from_spec(_SPEC)
_SPEC.loader.exec_module(csv)
csv.field_size_limit(MAX_CHARACTERS)


def look_ahead(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """The next lines, and all of them again."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line) + 1
        if size > _SAMPLE_CHARACTERS:
            break
    return sample, itertools.chain(sample, lines)


def quoted(lines: Iterable[str], delimiter: str, padded: bool = False) -> Iterator[list[str]]:
    """Raises csv.Error. `padded` is for files with a space after each delimiter."""
    ends: list[str] = []  # Of the row that is being read.

    def ended(line: str) -> str:
        ends.append(getattr(line, "end", "\n"))
        return line + "\n"

    reader = csv.reader(
        map(ended, lines), delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    for row in reader:
        if len(ends) > 1:
            as_written = functools.partial(lambda inside, _: next(inside), iter(ends))
            row = [re.sub("\n", as_written, cell) for cell in row]
        ends.clear()
        yield row


def sampled(sample: list[str], delimiter: str, padded: bool = False) -> Iterator[list[str]]:
    """The rows up to the first fault. A sample may end inside a cell."""
    with contextlib.suppress(csv.Error):
        yield from quoted(sample, delimiter, padded)


def tabbed(lines: Iterator[str]) -> Iterator[list[str]]:
    """Spreadsheets quote TSV as they do CSV, while databases and scripts leave quotes bare.

    The two differ only from the first cell that starts with a quote, so that is where we look.
    """
    width = 0
    for line in lines:
        if line.startswith('"') or '\t"' in line:
            sample, lines = look_ahead(itertools.chain([line], lines))
            break
        cells = line.split("\t")
        width = width or len(cells) * bool(line.strip())
        yield cells
    else:
        return
    is_quoted = _is_quoted(sample, width)
    yield from quoted(lines, "\t") if is_quoted else (line.split("\t") for line in lines)


def _is_quoted(sample: list[str], width: int) -> bool:
    """Whether a writer that quotes would have written this. `width` is 0 at the first row."""
    bare = [line.split("\t") for line in sample if line.strip()]
    rows: list[list[str]] = []
    lines = itertools.chain(map(str, sample), [""])  # With "\n" for every line end.
    with contextlib.suppress(csv.Error):
        rows.extend(filter(None, quoted(lines, "\t")))
    if next(lines, None) is not None:  # The fault is not that the sample ends inside a cell.
        return False
    cells = "".join(itertools.chain.from_iterable(rows))
    if not rows or not width:
        return bool(rows)
    if width > 1 and all(len(row) == width for row in bare) and "\n" in cells:
        return False  # Two stray quotes, with whole rows between them.
    if "\n" in cells or "\t" in cells:
        return True
    # Such a writer quotes every cell that has a quote, and Excel every cell that has a comma.
    unquoted = "".join(cell for row in bare for cell in row if not cell.startswith('"'))
    return '"' not in unquoted and ('"' in cells or ("," in cells and "," not in unquoted))
