"""The sentences that the terminal and the HTML page share."""

from collections.abc import Iterator

from ...check.reports import Host
from ..model.keys import BitsFinding, Difference, DocumentRow, LayerRow, VerifyReport


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def host(facts: Host) -> str:
    kernel = f" ({facts['kernel']})" if facts.get("kernel") else ""
    machine = facts["machine"] + (" (emulated)" if facts.get("emulated") else "")
    return f"{machine}, {facts['byte_order']}-endian, backend {facts['backend']}{kernel}"


def worker(facts: Host) -> str:
    versions = [f"{name} {number}" for name, number in facts["versions"].items() if number]
    system = [str(facts.get(key)) for key in ("cpu", "distribution", "c_library")]
    return "; ".join([host(facts), *system, ", ".join(versions)])


def date(stamp: str | None) -> str | None:
    return stamp and stamp.replace("T", " ").replace("Z", " UTC")


def subject(report: VerifyReport) -> str:
    """What was held against what."""
    here = f"The answers that {report['verified']['pipeline']} gives on this host were held against"
    if report["recorded"]:
        return f"{here} those that it gave on the recording host, for the same texts."
    return f"{here} production's saved predictions, for the same texts."


def verdict(report: VerifyReport) -> str:
    documents, bits = count(report["documents"], "document"), report["bits"]
    if report["failure"]:
        return f"DIFFERENT: {report['failure']}"
    if report["verdict"] == "same labels":
        return f"SAME LABELS: every label that the predictions hold for {documents} is the same."
    if report["verdict"] == "bit-identical":
        if report["difference_from_production"]:
            return f"BIT-IDENTICAL to the recording host's second run, in {documents}."
        return f"BIT-IDENTICAL: all that was compared in {documents} is as recorded."
    if report["ok"]:
        return (
            f"EQUAL WITHIN TOLERANCE {report['tolerance']:g}: every label of {documents} is the "
            f"same, and their numbers differ by up to {report['largest_difference']:.3g}."
        )
    if not report["different_documents"]:
        if bits and bits["verdict"] == "different":
            what = "a layer's output differs"
        elif report["on_another_machine"]:
            what = f"this host is not {report['expected_machine']}"
        else:
            part = "files" if report["changed_files"] else "parameters"
            what = f"the pipeline's {part} have changed"
        return f"DIFFERENT: {what}, although the results of {documents} agree."
    ties = report["labels"]["near_ties"]
    return (
        f"DIFFERENT: {report['different_documents']:,} of {documents} differ, "
        f"{report['relabelled_documents']:,} of them in their labels"
        f"{f', {ties:,} at a near tie' if ties else ''}."
    )


def headline(report: VerifyReport) -> str:
    """The verdict for a reader who has not used the command."""
    if report["ok"]:
        caveats = f" with {count(len(report['caveats']), 'caveat')}" if report["caveats"] else ""
        what = "labels" if report["predictions"] else "answers"
        rounding = ", apart from rounding" if report["verdict"] == "within tolerance" else ""
        return f"Passed{caveats}: the {what} are the same{rounding}."
    if report["failure"]:
        return "Failed: the pipeline stopped with an error."
    if report["relabelled_documents"]:
        only_ties = report["labels"]["near_ties"] == report["relabelled_documents"]
        return f"Failed: some labels have changed{', each at a near tie' if only_ties else ''}."
    if report["different_documents"] or report["bits"] and report["bits"]["verdict"] == "different":
        return "Failed: the labels are the same, but the numbers behind them are not."
    if report["on_another_machine"]:
        machine = report["expected_machine"]
        return f"Failed: the answers are the same, but the host is not {machine}."
    return "Failed: the answers are the same, but the pipeline is not."


def findings(report: VerifyReport) -> Iterator[tuple[str, str]]:
    yield "Labels", _labels(report)
    if predictions := report["predictions"]:
        compared = listed(predictions["compared"], "and")
        yield "Compared", f"The {compared}. A DocBin holds no tensors."
    if report["bits"]:
        yield from _numbers(report, report["bits"])
        yield "Files", _files(report)
    elif largest := report["largest_difference"]:
        yield "Scores", f"Those of cats and spans are up to {largest:.3g} away from production's."
    if report["expected_machine"] is not None:
        yield "Machine", _machine(report)


def _labels(report: VerifyReport) -> str:
    documents, changed = count(report["documents"], "document"), report["relabelled_documents"]
    whose = "production's" if report["predictions"] else "the recording host's in normal use"
    if not changed:
        rest = " The pipeline failed on the next." if report["failure"] else ""
        return f"In {documents}, they are the same as {whose}.{rest}"
    ties = report["labels"]["near_ties"]
    near = f" In {ties:,}, rounding alone flips a label at a near tie." if ties else ""
    return f"In {changed:,} of {documents}, they differ from {whose}.{near}"


def _numbers(report: VerifyReport, bits: BitsFinding) -> Iterator[tuple[str, str]]:
    away = report["difference_from_production"] if bits["compared_with"] == "reference" else 0
    has_two_runs = away and away != report["largest_difference"]
    whose = "the recording host's second run" if has_two_runs else "the recording host's run"
    if report["failure"]:
        yield "Numbers", "They could not all be compared."
    elif bits["verdict"] == "bit-identical":
        yield "Numbers", f"Each one that was compared has the bits of {whose}."
    else:
        largest = report["largest_difference"]
        amount = f", by up to {largest:.3g} in the results" if largest else ""
        within = " That is within the tolerance." if bits["verdict"] == "within tolerance" else ""
        yield "Numbers", f"They differ from those of {whose}{amount}.{within}"
    if has_two_runs:
        second = "The second used thinc-endian-safe, which rounds alike on every machine."
        own = f"its own rounding puts its scores up to {away:.3g} away from these"
        yield "Two runs", f"{second} In that host's normal use, {own}."


def _files(report: VerifyReport) -> str:
    files, parameters = len(report["changed_files"]), len(report["changed_parameters"])
    if not (files or parameters):
        has_code = report["recorded"] and report["recorded"]["code_digest"]
        code = " and code" if has_code and not report["uncompared_code"] else ""
        return f"The pipeline's files{code} are those that were recorded."
    effect = "This fails the run." if report["same_files"] else "This alone does not fail the run."
    if not files:
        return f"The pipeline's files are the same, but not its parameters as loaded. {effect}"
    return f"The pipeline's files differ in {count(files, 'place')}. {effect}"


def _machine(report: VerifyReport) -> str:
    expected = report["expected_machine"]
    if not report["on_another_machine"]:
        return f"It is {expected}, as expected."
    found = sorted({worker["host"]["machine"] for worker in report["verified"]["workers"]})
    return f"It is {' and '.join(found)}, and not {expected}. This fails the run."


def labels_first(rows: list[DocumentRow]) -> list[DocumentRow]:
    """A changed label matters more than any number of changed tensors."""
    return sorted(rows, key=lambda row: not row["relabelled"])


def document(row: DocumentRow) -> str:
    tie = ", at a near tie" if row["near_tie"] else ""
    return f"Document {row['document']}, {row['place']}{tie}"


def divergence(first: LayerRow) -> str:
    place = f" (from {first['place']})" if first["place"] else ""
    return f"{first['layer']} at {first['path']}, {first['dtype']}: {first['detail']}{place}"


def token(difference: Difference) -> str:
    word = "" if difference["word"] is None else f" {difference['word']!r}"
    return "" if difference["token"] is None else f"token {difference['token']}{word}"
