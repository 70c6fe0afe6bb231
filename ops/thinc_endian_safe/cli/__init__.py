"""The `endian-safe` command. This package parses arguments and prints; the work is elsewhere."""

from typing import Annotated

import typer

from .. import __version__
from . import audit, bench, check, files

app = typer.Typer(
    help="Prove that spaCy and Thinc give the same answers in both byte orders.",
    epilog="Exit codes: 0 fine, 1 a difference or a fault was found, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (check.check, audit.record, audit.verify, bench.bench, files.inspect, files.convert):
    app.command()(command)


_VERSION = typer.Option("--version", help="Print the version and exit.")


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    if version:
        print(f"thinc-endian-safe {__version__}")
        raise typer.Exit


def main() -> None:
    app(prog_name="endian-safe")
