"""Finds the fields that custom code does not repeat on the recording host itself.

A few batches run again in fresh processes, all with production's arithmetic. So rounding plays no
part, and a component with state has the same history in each.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from .comparing.runs import Disagreement
from .job import Job
from .report.keys import UnstableField
from .workers import tasks, witness
from .workers.team import Team

if TYPE_CHECKING:
    from .observing.tracing import Trace

_FIRST_DOCUMENTS, _MOST_BATCHES_OF_SUSPECTS = 32, 4
# Two seeds give a set of two the same order half of the time.
_SEEDS = range(1, 8)


class Probe:
    """Keeps the batches to run again: the first, and those in which the two runs parted."""

    def __init__(self) -> None:
        self._first: list[list[str]] = []
        self._later: list[list[str]] = []
        self._suspects: set[str] = set()
        self._relabelled: set[str] = set()

    def add(self, texts: list[str], disagreement: Disagreement) -> None:
        suspects = disagreement.suspects
        if sum(map(len, self._first)) < _FIRST_DOCUMENTS:
            self._first.append(texts)
        elif suspects - self._suspects and len(self._later) < _MOST_BATCHES_OF_SUSPECTS:
            self._later.append(texts)
        self._suspects |= suspects
        self._relabelled.update(*disagreement.relabelled)

    def unstable_fields(self, job: Job, team: Team, is_local: bool) -> list[UnstableField]:
        """`is_local` is whether this host is the one that runs the pipeline."""
        pipeline, batches = team.description, self._first + self._later
        has_repeated = team.is_in_order and pipeline.runs == 2 and not self._suspects
        if has_repeated or not pipeline.has_custom_code:
            return []
        afresh = partial(witness.trace, job, batches)
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(afresh, _SEEDS[:2]) if is_local else (None, None)
        if not (first and second):
            return _described(("run", _parting(*team.ask(tasks.trace_twice, batches))))
        varying = _parting(first, second)
        for seed in _SEEDS[2:]:
            if self._relabelled - varying.keys():
                varying = _parting(first, afresh(seed) or first) | varying
        at_random = _parting(first, afresh(_SEEDS[0]) or first) if varying else {}
        # Several workers each see some of the texts, and run them twice.
        with_state = {} if team.is_in_order else _parting(*team.ask(tasks.trace_twice, batches))
        return _described(("earlier texts", with_state), ("hash seed", varying), ("run", at_random))


def _parting(one: "Trace", other: "Trace") -> dict[str, str]:
    """Each subject that differs in the end, with the first component after which it does."""
    found: dict[str, str] = {}
    for component, state in one.items():
        differing = {subject for subject, _ in state.items() ^ other[component].items()}
        found = {subject: found.get(subject, component) for subject in sorted(differing)}
    return found


def _described(*by_cause: tuple[Any, dict[str, str]]) -> list[UnstableField]:
    """Of a field's causes, the last counts."""
    found: dict[str, UnstableField] = {
        field: {"component": component, "field": field, "cause": cause}
        for cause, varying in by_cause
        for field, component in varying.items()
    }
    return list(found.values())
