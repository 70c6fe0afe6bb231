from typing import Annotated

from typer import Option

from ..audit.model.job import Job
from ..audit.model.keys import BenchReport
from ..audit.report import speed
from .audit import Code, Column, Encoding, Pipeline, TextFormat, Texts, Workers
from .output import AsJson, bad_input_exits, finish, print_notes, print_table, progress_bar, say


def bench(
    pipeline: Pipeline,
    texts: Texts,
    workers: Workers = 1,
    rate: Annotated[
        float | None, Option(help="Size a service for so many requests a second.")
    ] = None,
    overhead: Annotated[
        float, Option(metavar="MS", help="What your web server adds to each request.")
    ] = 1.0,
    limit: Annotated[
        int | None, Option(min=2, help="How many texts to take: 1,200, or fewer if they are long.")
    ] = None,
    text_format: TextFormat = None,
    column: Column = None,
    encoding: Encoding = None,
    code: Code = None,
    as_json: AsJson = False,
) -> None:
    """Measure a pipeline's speed and memory on texts that it has not seen, and size a service."""
    with bad_input_exits(as_json), progress_bar("Measuring") as progress:
        from ..audit.benching import Load, bench
        from ..audit.texts import read_texts

        job = Job(pipeline, tuple(code or ()), workers=workers)
        documents = read_texts(texts, encoding, column, text_format)
        report = bench(job, documents, limit, Load(rate, overhead), progress)
    finish(report, as_json, _show)


def _show(report: BenchReport) -> None:
    print_table(speed.facts(report))
    say()
    print_table(speed.table(report))
    print_notes(speed.notes(report))
