"""The texts in one column of CSV or TSV."""

import itertools
import re
from collections.abc import Iterator

from . import layout, rows
from .text import Documents

QUOTED = r'"[^"]*"?'
_DELIMITERS = ",;\t|"
_EXCELS_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)


def documents(lines: Iterator[str], column: str | None, is_tsv: bool) -> Documents:
    sample, rest = rows.look_ahead(lines)
    delimiters = "\t" if is_tsv and any("\t" in line for line in sample) else _DELIMITERS
    if sample and (hint := _EXCELS_HINT.fullmatch(sample[0])):
        sample, rest, delimiters = sample[1:], itertools.islice(rest, 1, None), hint[1]
    if not any(map(str.strip, sample)) and not any(map(str.strip, rest)):
        return
    if title := layout.title_lines(sample, delimiters, column):
        blank = [""] * title  # So that the rows keep their numbers.
        sample, rest = sample[title:], itertools.chain(blank, itertools.islice(rest, title, None))
    found = layout.find(sample, delimiters, column)
    if is_tsv and found.delimiter in ("\t", layout.NO_DELIMITER):
        yield from _cells(rows.tabbed(rest), found)
    else:
        yield from _cells(rows.quoted(rest, found.delimiter, found.padded), found)


def _cells(table: Iterator[list[str]], found: layout.Layout) -> Documents:
    first: list[str] = []
    number = needed = 0
    try:
        # Rows are numbered as a spreadsheet shows them.
        for number, row in enumerate(table, 1):
            if not "".join(row).strip():
                continue
            if not first:
                first, needed = row, max(_filled_width(row), found.column + 1)
                if found.has_header:
                    continue
            if len(row) < needed or (len(row) > len(first) and _filled_width(row) > len(first)):
                raise ValueError(
                    f"row {number} has {len(row)} cells, and the first row {len(first)}. Quote "
                    f"any cell that holds {found.delimiter!r} or a line break, and leave no "
                    "empty cell out."
                )
            # Files joined with `cat` repeat their header.
            is_header = found.has_header and len(first) > 1 and row == first
            if row[found.column].strip() and not is_header:
                yield row[found.column], f"row {number}"
    except rows.csv.Error as error:
        raise ValueError(
            f"row {number + 1} is not sound CSV ({error}). A quoted cell must end with a quote, "
            'and one inside it is written "". For one document on each line, use --format text.'
        ) from None


def _filled_width(row: list[str]) -> int:
    return max(at for at, cell in enumerate(row, 1) if cell.strip())
