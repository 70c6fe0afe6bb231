"""Finds the fields that custom code does not repeat on the recording host itself.

A few batches run again in fresh processes, all with production's arithmetic. So rounding plays no
part, and a component with state has the same history in each.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from ..comparing.compare import digest
from ..comparing.runs import Disagreement
from ..model import fields
from ..model.keys import UnstableField
from ..record import annotations

# In the order in which they ran: each component, and a digest for each subject after it.
Trace = dict[str, dict[str, str]]
_FIRST_DOCUMENTS, _MOST_BATCHES_OF_SUSPECTS = 32, 4
# Two seeds give a set of two the same order half of the time.
_SEEDS = [str(seed) for seed in range(1, 8)]


class Rerun:
    """Keeps the batches to run again: the first, and a few in which the two runs parted."""

    def __init__(self) -> None:
        self._first: list[list[str]] = []
        self._later: list[list[str]] = []
        self._relabelled: set[str] = set()
        self.suspects: set[str] = set()

    def add(self, texts: list[str], parted: Disagreement) -> None:
        if sum(map(len, self._first)) < _FIRST_DOCUMENTS:
            self._first.append(texts)
        elif parted.suspects - self.suspects and len(self._later) < _MOST_BATCHES_OF_SUSPECTS:
            self._later.append(texts)
        self.suspects |= parted.suspects
        self._relabelled.update(*parted.relabelled)

    def unstable_fields(self, start: Callable[..., Any], in_order: bool) -> list[UnstableField]:
        """`start` gives a session in a fresh Python that has some variables set."""
        batches = self._first + self._later

        def afresh(seed: str) -> Trace:
            with start(PYTHONHASHSEED=seed) as session:
                return session.call("trace", batches)

        with start(PYTHONHASHSEED=_SEEDS[0]) as session:
            second, first = afresh(_SEEDS[1]), session.call("trace", batches)
            # Several workers each see only some of the texts, so state counts against a field.
            with_state = {} if in_order else _parting(first, session.call("trace", batches))
        varying = _parting(first, second)
        for seed in _SEEDS[2:]:
            if self._relabelled - varying.keys():
                varying = _parting(first, afresh(seed)) | varying
        at_random = _parting(first, afresh(_SEEDS[0])) if varying else {}
        causes: Any = {"earlier texts": with_state, "hash seed": varying, "run": at_random}
        found: dict[str, UnstableField] = {  # Of a field's causes, the last counts.
            field: {"component": component, "field": field, "cause": cause}
            for cause in causes
            for field, component in causes[cause].items()
        }
        return list(found.values())


def trace(nlp: Any, batches: list[list[str]], getters: Sequence[str]) -> Trace:
    states: dict[str, dict[str, Any]] = defaultdict(lambda: defaultdict(hashlib.sha256))

    def note(component: str, docs: list[Any], getters: Sequence[str] = ()) -> None:
        for place, doc in enumerate(docs):
            described = annotations.describe(doc, set(), getters)
            numbers = {name: digest(array) for name, array in described["numbers"].items()}
            for part in described["tokens"], described["labels"], numbers:
                for field, value in part.items():
                    state = states[component][fields.subject(field, described["labels"])]
                    state.update(json.dumps([place, field, value]).encode())

    for texts in batches:
        note("tokenizer", docs := list(map(nlp.make_doc, texts)))
        for name in nlp.pipe_names:
            others = [other for other in nlp.pipe_names if other != name]
            note(name, docs := list(nlp.pipe(docs, batch_size=len(docs), disable=others)))
        note("its getter", docs, getters)
    return {
        name: {s: each.hexdigest() for s, each in state.items()} for name, state in states.items()
    }


def _parting(one: Trace, other: Trace) -> dict[str, str]:
    """Each subject that differs in the end, with the first component after which it does."""
    found: dict[str, str] = {}
    for component, state in one.items():
        differing = {subject for subject, _ in state.items() ^ other[component].items()}
        found = {subject: found.get(subject, component) for subject in sorted(differing)}
    return found
