import dataclasses
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..audit.model.job import Job, Rules
from ..audit.model.keys import RecordReport, VerifyReport, Worker
from ..audit.report import environments, wording
from ..disk.atomic import is_replaceable, replacing
from .output import AsJson, bad_input_exits, finish, print_notes, print_table, progress_bar, say

Pipeline = Annotated[str, Argument(help="A spaCy pipeline's package name or folder.")]
Texts = Annotated[
    Path, Argument(help="A file of texts, a folder of them, or - for standard input.")
]
TextFormat = Annotated[
    str | None,
    Option("--format", help="text, jsonl, json, csv, tsv or spacy. Overrides the suffix."),
]
Column = Annotated[str | None, Option(help="The column, or JSON key, that holds the texts.")]
Encoding = Annotated[
    str | None, Option(help="The texts' encoding, if not UTF-8, UTF-16 or UTF-32.")
]
Code = Annotated[
    list[Path] | None,
    Option("--code", "-c", help="A Python file with custom components. Repeat for more."),
]
Workers = Annotated[int, Option(min=1, max=1024, help="How many processes share the work.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Let a Dask cluster do the work.")]
Redact = Annotated[bool, Option("--redact", help="Show no text, token or value of user data.")]
_DOCUMENTS_ON_SCREEN = 5


def record(
    pipeline: Pipeline,
    texts: Texts,
    output: Annotated[Path, Option("--output", "-o", help="The record to write.")],
    sample: Annotated[
        int, Option(min=0, help="How many documents keep each layer's whole output.")
    ] = 5,
    digests: Annotated[
        bool, Option("--digests", help="Outside the sample, keep only digests of tensors.")
    ] = False,
    text_format: TextFormat = None,
    column: Column = None,
    encoding: Encoding = None,
    extension: Annotated[
        list[str] | None,
        Option(help="A getter extension to record too, such as Doc.risk. Repeat for more."),
    ] = None,
    code: Code = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    redact: Redact = False,
    as_json: AsJson = False,
) -> None:
    """Save everything that a pipeline says about some texts, to verify on another host."""
    with bad_input_exits(as_json), progress_bar("Recording") as progress:
        from ..audit.recording import record
        from ..audit.texts import read_texts

        job = Job(pipeline, tuple(code or ()), redact, tuple(extension or ()), workers, scheduler)
        job = dataclasses.replace(job, sample=sample, digests=digests)
        documents = read_texts(texts, encoding, column, text_format)
        report = record(job, documents, texts, output, progress)
    finish(report, as_json, _show_record)


def verify(
    pipeline: Pipeline,
    record: Annotated[
        Path, Argument(help="A record, or production's predictions as a DocBin or a folder.")
    ],
    exact: Annotated[bool, Option("--exact", help="Accept only identical bits.")] = False,
    tolerance: Annotated[
        float, Option(help="How far scores may differ, as rounding makes them.")
    ] = 1e-4,
    same_files: Annotated[
        bool, Option("--same-files", help="Fail if a file, a parameter or code has changed.")
    ] = False,
    ignore: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Leave out an extension or a key of user data. Repeat for more."
        ),
    ] = None,
    expect_machine: Annotated[
        str | None, Option(metavar="NAME", help="Fail on any machine but this, as in s390x.")
    ] = None,
    page: Annotated[
        Path | None, Option("--report", help="Write an HTML page for an auditor.")
    ] = None,
    code: Code = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    redact: Redact = False,
    as_json: AsJson = False,
) -> None:
    """Run the texts of a record or of saved predictions again, and show what differs."""
    with bad_input_exits(as_json), progress_bar("Verifying") as progress:
        from ..audit.report.page import START, render
        from ..audit.verifying import verify

        if page and not (page.parent.is_dir() and is_replaceable(page, START.encode())):
            raise ValueError(f"cannot write the report to {page}: name a new file in a folder")
        job = Job(pipeline, tuple(code or ()), redact, workers=workers, scheduler=scheduler)
        rules = Rules(0 if exact else tolerance, tuple(ignore or ()), same_files, expect_machine)
        report = verify(job, record, rules, progress)
        if page:
            with replacing(page) as draft:
                draft.write_text(render(report), "utf8", errors="backslashreplace")
    finish(report, as_json, _show_verification)


def _show_workers(workers: list[Worker]) -> None:
    if len(workers) > 1:
        print_table([(worker["name"], wording.host(worker["host"])) for worker in workers], "  ")


def _show_record(report: RecordReport) -> None:
    documents = wording.count(report["documents"], "document")
    tokens = wording.count(report["tokens"], "token")
    say(f"Recorded {documents} and {tokens} in {report['record']}")
    say(f"Host: {wording.host(report['host'])}")
    _show_workers(report["workers"])
    print_notes(report["notes"])


def _show_verification(report: VerifyReport) -> None:
    for verb, run in ("Recorded", report["recorded"]), ("Verified", report["verified"]):
        if run:
            say(f"{verb} on: {wording.host(run['host'])}")
            _show_workers(run["workers"])
    if versions := environments.in_two_versions(report):
        say("Packages in two versions, as recorded and as verified:")
        print_table([row[1:] for row in versions], "  ")
    for document in wording.labels_first(report["differences"])[:_DOCUMENTS_ON_SCREEN]:
        say()
        say(f"{wording.document(document)}: {document['text'][:80]!r}")
        rows = [(d["field"], wording.token(d), d["detail"]) for d in document["differences"]]
        print_table(rows, "  ")
        if document["count"] > len(rows):
            say(f"  and {document['count'] - len(rows):,} more")
    if report["first_divergence"]:
        say()
        say(f"First divergence: {wording.divergence(report['first_divergence'])}")
    print_notes([*report["notes"], wording.subject(report)])
    say()
    lines = []
    for title, finding in wording.findings(report):
        files = report["changed_files"] if title == "Files" else {}
        lines += [(title, finding), *(("", f"{name} is {state}.") for name, state in files.items())]
    print_table([*lines, *(("Caveat", each) for each in report["caveats"])])
    say()
    say(wording.verdict(report))
