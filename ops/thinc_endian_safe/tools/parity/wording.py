"""The sentences that the terminal and the HTML page share."""

from ..reports import Difference, Host, LayerRow, VerifyReport


def host(facts: Host) -> str:
    kernel = f" ({facts['kernel']})" if facts.get("kernel") else ""
    return f"{facts['machine']}, {facts['byte_order']}-endian, backend {facts['backend']}{kernel}"


def verdict(report: VerifyReport) -> str:
    documents = f"{report['documents']:,} document{'s' * (report['documents'] != 1)}"
    if report["failure"]:
        return f"DIFFERENT: {report['failure']}"
    if report["verdict"] == "bit-identical":
        return f"BIT-IDENTICAL: every label, number and layer output of {documents} is the same."
    if report["ok"]:
        return (
            f"EQUAL WITHIN TOLERANCE {report['tolerance']:g}: every label of {documents} is the "
            f"same, and their numbers differ by up to {report['largest_difference']:.3g}."
        )
    if not report["different_documents"]:
        return f"DIFFERENT: a layer's output differs, although the results of {documents} agree."
    return (
        f"DIFFERENT: {report['different_documents']:,} of {documents} differ, "
        f"{report['relabelled_documents']:,} of them in their labels."
    )


def divergence(first: LayerRow) -> str:
    place = f" (from {first['place']})" if first["place"] else ""
    return f"{first['layer']} at {first['path']}, {first['dtype']}: {first['detail']}{place}"


def token(difference: Difference) -> str:
    return (
        "" if difference["token"] is None else f"token {difference['token']} {difference['word']!r}"
    )
