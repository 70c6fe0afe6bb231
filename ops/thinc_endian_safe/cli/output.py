"""What the commands share: `--json`, exit codes, tables and progress bars."""

import contextlib
import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, NoReturn, TypeVar

import typer

from ..check.reports import Report

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AnyReport = TypeVar("AnyReport", bound=Report)
# C0, DEL and C1, what reorders or breaks a line, and the bytes of a name that is not UTF-8.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def escaped(text: str) -> str:
    """Names and texts come from files, and a terminal would obey their control characters."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    """Print one line. A line break inside `text` is escaped too."""
    print(escaped(text))


@contextlib.contextmanager
def bad_input_exits(as_json: bool) -> Iterator[None]:
    """Turn bad input into a message and exit code 2. Keep libraries' prints out of the result."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (ValueError, OSError, ImportError, MemoryError) as error:
        message = str(error) or "the input is too large for the memory here"
        notes = getattr(error, "__notes__", ())  # Further lines. A name's line break is escaped.
        if as_json:
            print(json.dumps({"error": "\n".join([message, *notes])}))
        print("error:", "\n  ".join(map(escaped, [message, *notes])), file=sys.stderr)
        raise typer.Exit(2) from None


def finish(report: AnyReport, as_json: bool, show: Callable[[AnyReport], None]) -> NoReturn:
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        # A user's text must not crash the report on a terminal that cannot show it.
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        show(report)
    raise typer.Exit(0 if report["ok"] else 1)


def print_table(rows: Iterable[Sequence[Any]], indent: str = "") -> None:
    cells = [[escaped(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print("\n" + textwrap.fill(escaped(note), 100))


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share that is done. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    with typer.progressbar(length=1000, label=label, file=sys.stderr) as bar:
        yield lambda share: bar.update(int(share * 1000) - bar.pos)
