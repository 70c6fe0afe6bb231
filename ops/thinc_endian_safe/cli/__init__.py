"""The `endian-safe` command. This package parses arguments and prints; the work is elsewhere."""

import typer

from . import check

app = typer.Typer(
    help="Prove that spaCy and Thinc give the same answers in both byte orders.",
    epilog="Exit codes: 0 fine, 1 a difference or a fault was found, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(check.check)


@app.callback()
def _always_a_group() -> None:
    pass


def main() -> None:
    app(prog_name="endian-safe")
