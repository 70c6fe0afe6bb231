from pathlib import Path
from typing import Annotated

import typer

from ..disk.atomic import is_replaceable, replacing
from ..tools.parity import wording
from ..tools.reports import RecordReport, VerifyReport
from .output import AsJson, bad_input_exits, finish, print_notes, print_table, progress_bar

Pipeline = Annotated[str, typer.Argument(help="A spaCy pipeline's package name or folder.")]
Code = Annotated[
    Path | None,
    typer.Option("--code", "-c", help="A Python file that registers custom components."),
]
_DOCUMENTS_ON_SCREEN = 5


def record(
    pipeline: Pipeline,
    texts: Annotated[Path, typer.Argument(help="Text with one document a line, JSONL or .spacy.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The record to write.")],
    sample: Annotated[
        int, typer.Option(min=0, help="How many documents keep each layer's whole output.")
    ] = 5,
    encoding: Annotated[
        str | None, typer.Option(help="The texts' encoding, if not UTF-8, UTF-16 or UTF-32.")
    ] = None,
    code: Code = None,
    as_json: AsJson = False,
) -> None:
    """Save everything that a pipeline says about some texts, to verify on another host."""
    with bad_input_exits(as_json), progress_bar("Recording") as progress:
        from ..tools.parity.record import record

        report = record(pipeline, code, texts, output, sample, encoding, progress)
    finish(report, as_json, _show_record)


def verify(
    pipeline: Pipeline,
    record: Annotated[Path, typer.Argument(help="A file from `endian-safe record`.")],
    exact: Annotated[bool, typer.Option("--exact", help="Accept only identical bits.")] = False,
    tolerance: Annotated[
        float, typer.Option(help="How far numbers may differ, relative to their array's largest.")
    ] = 1e-4,
    page: Annotated[
        Path | None, typer.Option("--report", help="Write an HTML page for an auditor.")
    ] = None,
    code: Code = None,
    as_json: AsJson = False,
) -> None:
    """Run a record's texts again, and find the first layer that answers differently."""
    with bad_input_exits(as_json), progress_bar("Verifying") as progress:
        from ..tools.parity.page import START, render
        from ..tools.parity.verify import verify

        if page and not (page.parent.is_dir() and is_replaceable(page, START.encode())):
            raise ValueError(f"cannot write the report to {page}: name a new file in a folder")
        report = verify(pipeline, code, record, 0 if exact else tolerance, progress)
        if page:
            with replacing(page) as draft:
                draft.write_text(render(report), "utf8", errors="backslashreplace")
    finish(report, as_json, _show_verification)


def _show_record(report: RecordReport) -> None:
    counts = f"{report['documents']:,} documents and {report['tokens']:,} tokens"
    print(f"Recorded {counts} in {report['record']}")
    print(f"Host: {wording.host(report['host'])}")
    print_notes(report["notes"])


def _show_verification(report: VerifyReport) -> None:
    print(f"Recorded on: {wording.host(report['recorded']['host'])}")
    print(f"Verified on: {wording.host(report['verified']['host'])}")
    if report["changed_files"]:
        print("\nThe pipeline's files differ from those that were recorded:")
        print_table(list(report["changed_files"].items()), "  ")
    for document in report["differences"][:_DOCUMENTS_ON_SCREEN]:
        print(f"\nDocument {document['document']}, {document['place']}: {document['text'][:80]!r}")
        rows = [(d["field"], wording.token(d), d["detail"]) for d in document["differences"]]
        print_table(rows, "  ")
        if document["count"] > len(rows):
            print(f"  and {document['count'] - len(rows):,} more")
    if report["first_divergence"]:
        print(f"\nFirst divergence: {wording.divergence(report['first_divergence'])}")
    print_notes(report["notes"])
    print(f"\n{wording.verdict(report)}")
