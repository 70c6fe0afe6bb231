from typing import Annotated

from typer import Option

from ..check.reports import CheckReport, ClusterCheckReport
from .output import AsJson, bad_input_exits, finish, print_notes, print_table, say


def check(
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Check each worker of a Dask cluster.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that this installation gives x86's answers. Needs no download."""
    if scheduler:
        with bad_input_exits(as_json):
            from ..audit import cluster_check

            of_cluster = cluster_check.run(scheduler)
        finish(of_cluster, as_json, _show_cluster)
    with bad_input_exits(as_json):
        from ..check.checking import run

        report = run()
    finish(report, as_json, _show)


def _show_cluster(report: ClusterCheckReport) -> None:
    for worker in report["workers"]:
        say(f"Worker {worker['name']}")
        _show(worker)
        say()
    passed = sum(worker["ok"] for worker in report["workers"])
    say(f"{'PASS' if report['ok'] else 'FAIL'}: {passed} of {len(report['workers'])} workers pass.")


def _show(report: CheckReport) -> None:
    versions = [f"{name} {number}" for name, number in report["versions"].items() if number]
    facts = {
        "Host": f"{report['machine']}, {report['byte_order']}-endian",
        "Versions": ", ".join(versions),
        "Source digest": report["source_digest"] or "unknown: no source is installed",
        "Selected backend": f"{report['backend']} (setting: {report['settings']['mode']})",
        "Checked backend": report["tested_backend"],
        "Kernel": report["kernel"] or "none",
    }
    print_table(facts.items())
    print("\nHooks")
    print_table([(h["name"], h["state"], h["detail"]) for h in report["hooks"]], "  ")
    if report["upstream_changes"]:
        print("\nUpstream has changed what this package replaces or relies on")
        print_table([(change,) for change in report["upstream_changes"]], "  ")
    print("\nKnown answers")
    rows = [(c["name"], "ok" if c["ok"] else f"WRONG: {c['problem']}") for c in report["checks"]]
    print_table(rows, "  ")
    print_notes(report["notes"])
    if report["ok"]:
        print("\nPASS: this host gives x86's answers.")
    else:
        print("\nFAIL: do not rely on this installation's answers.")
