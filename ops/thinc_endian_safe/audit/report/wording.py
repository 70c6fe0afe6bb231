"""The sentences that the terminal and the HTML page share."""

from ...check.reports import Host
from .keys import Difference, DocumentRow, LayerRow, VerifyReport


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def host(facts: Host) -> str:
    kernel = f" ({facts['kernel']})" if facts.get("kernel") else ""
    machine = facts["machine"] + " (emulated)" * bool(facts.get("emulated"))
    return f"{machine}, {facts['byte_order']}-endian, backend {facts['backend']}{kernel}"


def worker(facts: Host) -> str:
    versions = [f"{name} {number}" for name, number in facts["versions"].items() if number]
    system = [str(facts.get(key)) for key in ("cpu", "distribution", "c_library")]
    return "; ".join([host(facts), *system, ", ".join(versions)])


def date(stamp: str | None) -> str | None:
    return stamp and stamp.replace("T", " ").replace("Z", " UTC")


def verdict(report: VerifyReport) -> str:
    documents = count(report["documents"], "document")
    if report["failure"]:
        return f"DIFFERENT: {report['failure']}"
    if report["verdict"] == "bit-identical":
        return f"BIT-IDENTICAL: all that was compared in {documents} is as recorded."
    if report["ok"]:
        return (
            f"EQUAL WITHIN TOLERANCE {report['tolerance']:g}: every label of {documents} is the "
            f"same, and their numbers differ by up to {report['largest_difference']:.3g}."
        )
    if not report["different_documents"]:
        if report["bits"]["verdict"] == "different":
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
        rounding = report["verdict"] != "bit-identical"
        caveats = f" with {count(len(report['caveats']), 'caveat')}" * bool(report["caveats"])
        return f"Passed{caveats}: the answers are the same{', apart from rounding' * rounding}."
    if report["failure"]:
        return "Failed: the pipeline stopped with an error."
    if report["relabelled_documents"]:
        only_ties = report["labels"]["near_ties"] == report["relabelled_documents"]
        return "Failed: some labels have changed" + ", each at a near tie" * only_ties + "."
    if report["bits"]["verdict"] == "different":
        return "Failed: the labels are the same, but the numbers behind them are not."
    if report["on_another_machine"]:
        return (
            f"Failed: the answers are the same, but the host is not {report['expected_machine']}."
        )
    return "Failed: the answers are the same, but the pipeline is not."


def findings(report: VerifyReport) -> list[tuple[str, str]]:
    rows = [("Labels", _labels), ("Bits", _bits), ("Scores", _scores), ("Files", _files)]
    rows += [("Machine", _machine)] * (report["expected_machine"] is not None)
    return [(title, finding(report)) for title, finding in rows]


def _labels(report: VerifyReport) -> str:
    documents, changed = count(report["documents"], "document"), report["relabelled_documents"]
    if not changed:
        rest = " The pipeline failed on the next." * bool(report["failure"])
        return f"Production's labels are unchanged in {documents}.{rest}"
    ties = report["labels"]["near_ties"]
    near = f" In {ties:,}, rounding alone flips a label at a near tie." * bool(ties)
    return f"Production's labels have changed in {changed:,} of {documents}.{near}"


def _bits(report: VerifyReport) -> str:
    bits = report["bits"]
    whose = "the reference run's" if bits["compared_with"] == "reference" else "production's"
    if report["failure"]:
        return "The numbers could not all be compared."
    if bits["verdict"] == "bit-identical":
        return f"Every number that was compared has {whose} bits."
    largest = report["largest_difference"]
    amount = f", by up to {largest:.3g} in the results" if largest else ""
    within = " That is within the tolerance." * (bits["verdict"] == "within tolerance")
    return f"The numbers differ from {whose}{amount}.{within}"


def _scores(report: VerifyReport) -> str:
    if report["failure"]:
        return "They could not all be held against production's."
    if largest := report["difference_from_production"]:
        return f"Tensors, cats and span scores are up to {largest:.3g} away from production's."
    if report["bits"]["verdict"] != "bit-identical":
        return "No difference from production's tensors, cats and span scores could be measured."
    return "Tensors, cats and span scores are the same as production's."


def _files(report: VerifyReport) -> str:
    files, parameters = len(report["changed_files"]), len(report["changed_parameters"])
    if not (files or parameters):
        code = " and code" * bool(report["recorded"]["code_digest"])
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
    return f"Document {row['document']}, {row['place']}{', at a near tie' * row['near_tie']}"


def divergence(first: LayerRow) -> str:
    place = f" (from {first['place']})" if first["place"] else ""
    return f"{first['layer']} at {first['path']}, {first['dtype']}: {first['detail']}{place}"


def token(difference: Difference) -> str:
    word = "" if difference["word"] is None else f" {difference['word']!r}"
    return "" if difference["token"] is None else f"token {difference['token']}{word}"
