from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..files.reports import ConvertReport, FileRow, InspectReport
from .output import AsJson, bad_input_exits, finish, print_notes, print_table, progress_bar, say

Source = Annotated[str, Argument(help="A file, a folder or an installed pipeline.")]


def inspect(
    path: Source,
    arrays: Annotated[
        bool, Option("--arrays", help="List each array's path, shape, dtype and digest.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List each file's byte order, with the evidence. Never unpickles."""
    with bad_input_exits(as_json), progress_bar("Inspecting") as progress:
        from ..files.inspect import inspect

        report = inspect(path, arrays, progress)
    finish(report, as_json, _show_inspection)


def convert(
    src: Source,
    dest: Annotated[Path, Argument(help="The new file or folder.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would be done.")] = False,
    as_json: AsJson = False,
) -> None:
    """Copy files into the little-endian form that stock spaCy reads on x86."""
    with bad_input_exits(as_json), progress_bar("Converting") as progress:
        from ..files.convert import convert

        report = convert(src, dest, dry_run, progress)
    finish(report, as_json, _show_conversion)


def _print_warnings(files: Sequence[FileRow]) -> None:
    found = [(f["path"], c["order"], c["evidence"]) for f in files for c in f["classifiers"]]
    if found:
        say()
        say("N-gram classifiers, and the order in which each was trained")
        print_table(found, "  ")
    if any(order == "unknown" for _, order, _ in found):
        say("An unknown order is served as x86's, unless you state it with set_ngram_order.")
    print_notes([f"{file['path']}: {warning}" for file in files for warning in file["warnings"]])


def _show_inspection(report: InspectReport) -> None:
    artifacts = report["artifacts"]
    print_table([(a["path"], a["kind"], a["order"], a["evidence"]) for a in artifacts])
    for artifact in artifacts:
        if arrays := artifact.get("arrays"):
            say()
            say(artifact["path"])
            rows = [(a["name"], tuple(a["shape"]), a["dtype"], a["sha256"][:16]) for a in arrays]
            print_table(rows, "  ")
    _print_warnings(artifacts)
    counts = ", ".join(f"{count} {order}" for order, count in report["counts"].items())
    print(f"\n{counts or 'No files'}.")
    if damaged := sum(each["damaged"] for each in artifacts):
        print(f"{damaged} damaged or missing. Restore those from a copy.")
    if {"big", "mixed"} & report["counts"].keys():
        print(
            "Stock spaCy on x86 may misread these. `endian-safe convert` mends what can be mended."
        )


def _show_conversion(report: ConvertReport) -> None:
    files = report["files"]
    print_table([(f["path"], f["action"], f["reason"]) for f in files if f["action"] != "copied"])
    _print_warnings(files)
    counts = ", ".join(f"{n} {action}" for action, n in Counter(f["action"] for f in files).items())
    if report["dry_run"]:
        outcome = "This was a dry run: nothing was written"
    else:
        outcome = f"{'Wrote' if report['written'] else 'Nothing new for'} {report['destination']}"
    say()
    say(f"{counts or 'No files'}. {outcome}.")
