"""What limits the verdict, for the banner and for the terminal's last lines."""

from collections.abc import Iterator

from ..model.keys import Run, VerifyReport
from .wording import count, listed

_SHOWN_NAMES = 8
_MISSING_STATES = ("skipped", "changed", "failed")


def of(report: VerifyReport) -> Iterator[str]:
    yield from _on_the_hosts(report["recorded"], report["verified"])
    if parameters := report["changed_parameters"]:
        yield f"The pipeline differs in {count(len(parameters), 'parameter')}: {_some(parameters)}."
    for name, documents in report["ignored"].items():
        if documents:
            yield f"The field {name} was ignored, in {count(documents, 'document')}."
        else:
            yield f"Nothing was ignored for {name}: no document has such an extension or key."
    if unstable := [f"{e['field']} from {e['component']}" for e in report["unstable_fields"]]:
        yield f"These do not repeat on the recording host: {_some(unstable)}."
    if report["predictions"] and (lacking := report["predictions"]["lacking"]):
        yield f"The predictions hold no {listed(lacking, 'or')}, so those were not compared."
    if report["record"] and (format := report["record"]["format"]) < 3:
        yield f"A record of format {format} lacks the parsers' scores, code and some user data."
    elif unscored := report["unscored_components"]:
        yield f"The scores at each step of {_some(unscored)} were not compared."
    if types := report["uncompared_types"]:
        yield f"Values of type {_some(types)} were not compared."
    if getters := report["uncompared_getters"]:
        yield f"The getters {_some(getters)} were not compared. Record them with --extension."
    if code := report["uncompared_code"]:
        yield f"This code is here only as byte code, and was not compared: {_some(code)}."
    coverage = report["coverage"]
    kinds = coverage["entities"], coverage["categories"], coverage["spans"]
    counts = [item for kind in kinds for item in kind.items()]
    if never := [label for label, found in counts if not found]:
        yield f"{len(never):,} of {count(len(counts), 'label')} never came up: {_some(never)}."


def _on_the_hosts(recorded: Run | None, verified: Run) -> Iterator[str]:
    runs = {"recording": recorded} if recorded else {}
    for verb, run in (runs | {"verifying": verified}).items():
        hosts = [worker["host"] for worker in run["workers"]] or [run["host"]]
        if any(host.get("emulated") for host in hosts):
            yield f"The {verb} host is emulated. It is not {run['host']['machine']} hardware."
        states = (item for host in hosts for item in host.get("hooks", {}).items())
        if missing := sorted({name for name, state in states if state in _MISSING_STATES}):
            yield f"The {verb} host ran without these hooks: {_some(missing)}."
    machine = verified["host"]["machine"]
    if recorded and _computers(recorded) & _computers(verified):
        yield "The verifying host is the recording host, so this says nothing of another."
    elif recorded and recorded["host"]["machine"] == machine:
        yield f"Both hosts are {machine}, so this says nothing of another kind of machine."


def _computers(run: Run) -> set[tuple[str | None, ...]]:
    return {
        (worker["name"].partition(" at ")[0], worker["host"]["machine"], worker["host"].get("cpu"))
        for worker in run["workers"]
    }


def _some(names: list[str]) -> str:
    rest = len(names) - _SHOWN_NAMES
    return ", ".join(names[:_SHOWN_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")
