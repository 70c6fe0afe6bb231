"""Tells from a table's first rows how it is delimited, and which column holds the texts.

The delimiter is the one that yields the wanted column. Libraries guess by counting instead:
csv.Sniffer takes bare quotes for quoting, and CleverCSV cuts a lone column at its commas.
"""

import itertools
import re
import statistics
from typing import NamedTuple

from . import columns, rows

# For a lone column, whose texts may hold any of the usual delimiters unquoted.
NO_DELIMITER = "\uffff"
_NO_HEADER = re.compile(r"no-header:([1-9][0-9]{0,5})")
_ONE_WORD = re.compile(r"\s*[A-Za-z_][\w.-]*(?<!\.)\s*|0")  # pandas calls an unnamed column 0.
_SAMPLE_ROWS, _TITLE_LINES = 100, 10


class Layout(NamedTuple):
    delimiter: str
    padded: bool
    column: int
    has_header: bool


def title_lines(sample: list[str], delimiters: str, column: str | None) -> int:
    """How many lines, of one cell each, stand above a header of several that names the column."""
    for count, line in enumerate(sample[:_TITLE_LINES]):
        splits = [next(rows.sampled([line], each, padded=True), []) for each in delimiters]
        if named := [row for row in splits if columns.matching(row, column or columns.DEFAULT)]:
            return count if max(map(len, named)) > 1 else 0
        if any(sum(bool(cell.strip()) for cell in row) > 1 for row in splits):
            break
    return 0


def find(sample: list[str], delimiters: str, column: str | None) -> Layout:
    tables = {each: _first_rows(sample, each) for each in delimiters}
    if position := _NO_HEADER.fullmatch(column or ""):
        return _without_header(tables, int(position[1]))
    wanted = column or columns.DEFAULT
    headers = {each: table[0] for each, table in tables.items() if len(table[0]) > 1}
    found = [(each, at) for each in headers for at in columns.matching(headers[each], wanted)]
    if len(found) == 1:
        delimiter, index = found[0]
        return Layout(delimiter, _is_padded(sample, delimiter), index, True)
    lone = _first_rows(sample, NO_DELIMITER)
    is_named = columns.matching(lone[0], wanted)
    if not found and (is_named or not (column or headers) and _is_lone_header(lone, tables)):
        return Layout(delimiters if len(delimiters) == 1 else NO_DELIMITER, False, 0, True)
    names = max([lone[0], *headers.values()], key=len)
    raise ValueError(
        f"{'more than one' if found else 'no'} column is named {wanted!r}. Its first row has "
        f"{columns.listed(names)}. Name the column of texts with --column. If that row is data, "
        "give the column's number, as in --column no-header:1. If it is a title, remove it."
    )


def _first_rows(sample: list[str], delimiter: str) -> list[list[str]]:
    parsed = rows.sampled(sample, delimiter, _is_padded(sample, delimiter))
    filled = (row for row in parsed if "".join(row).strip())
    # A first line that is not sound CSV is still shown, and may be sound TSV.
    return list(itertools.islice(filled, _SAMPLE_ROWS)) or [_first_line(sample).split(delimiter)]


def _first_line(sample: list[str]) -> str:
    return next((line for line in sample if line.strip(' \t,;|"')), "")


def _is_padded(sample: list[str], delimiter: str) -> bool:
    line = _first_line(sample)
    return 0 < line.count(delimiter) == line.count(delimiter + " ")


def _usual_width(table: list[list[str]]) -> int:
    return statistics.mode(map(len, table))


def _is_lone_header(lone: list[list[str]], tables: dict[str, list[list[str]]]) -> bool:
    """One word above longer texts is their name. Above a table it is a title."""
    words = [bool(_ONE_WORD.fullmatch(row[0])) for row in lone]
    is_title = any(_usual_width(table[1:] or table) > 1 for table in tables.values())
    return words[0] and 2 * sum(words[1:]) < len(words[1:]) and not is_title


def _without_header(tables: dict[str, list[list[str]]], number: int) -> Layout:
    fitting = [d for d, table in tables.items() if 1 < len(table[0]) == _usual_width(table)]
    fitting = [d for d in fitting if len(set(map(len, tables[d]))) == 1] or fitting
    if len(fitting) > 1:
        raise ValueError(
            f"its delimiter may be any of {columns.listed(fitting)}. "
            f"Name it in a first line, such as sep={fitting[0]}"
        )
    delimiter = (fitting or list(tables))[0]
    if number > len(tables[delimiter][0]):
        raise ValueError(f"its first row has no column {number}")
    return Layout(delimiter, False, number - 1, False)
