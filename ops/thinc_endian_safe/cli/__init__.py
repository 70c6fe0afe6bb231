"""The `endian-safe` command. This package parses arguments and prints; the work is elsewhere."""

import typer

from . import audit, check, files

app = typer.Typer(
    help="Prove that spaCy and Thinc give the same answers in both byte orders.",
    epilog="Exit codes: 0 fine, 1 a difference or a fault was found, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (check.check, audit.record, audit.verify, files.inspect, files.convert):
    app.command()(command)


def main() -> None:
    app(prog_name="endian-safe")
