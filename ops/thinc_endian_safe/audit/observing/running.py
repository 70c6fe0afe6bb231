"""Runs one batch and writes down what the pipeline did, the same way for every command."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ...inference import parser_steps
from ...patching import trials
from ..comparing import judge
from ..record import annotations
from ..record.recordfile import Frame
from ..report import redaction
from .taps import Taps


class Runner:
    def __init__(
        self, taps: Taps, pipe: Callable[[list[str]], Any], getters: Sequence[str], format: int
    ) -> None:
        self.taps, self._pipe, self._getters, self._format = taps, pipe, getters, format
        self.opaque_types: set[str] = set()

    def run(self, texts: list[str], places: list[str], sampled: bool) -> Frame:
        """If it fails, `taps` has its calls as far as it got."""
        self.taps.start(sampled)
        heard: list[tuple[str, Any, Any]] = []
        docs = trials.with_value(
            parser_steps.listener, lambda *told: heard.append(told), lambda: list(self._pipe(texts))
        )
        documents = [
            {
                "text": text,
                "place": place,
                **annotations.describe(doc, self.opaque_types, self._getters, self._format),
                "steps": steps,
            }
            for text, place, doc, steps in zip(
                texts, places, docs, _by_doc(heard, docs), strict=True
            )
        ]
        return {"documents": documents, "sampled": sampled, "calls": self.taps.calls}

    def verify(self, recorded: Frame, rules: judge.Rules, is_backend: bool) -> judge.Findings:
        texts, places = ([each[key] for each in recorded["documents"]] for key in ("text", "place"))
        failure = None
        try:
            found = self.run(texts, places, recorded["sampled"])
        except (Exception, SystemExit) as error:  # It ran on the recording host: this is a finding.
            found = {"documents": [], "calls": self.taps.calls}
            failure = redaction.cause(error, rules.redact)
        findings = judge.batch(recorded, found, self.taps.departures, rules, is_backend)
        return findings._replace(failure=failure)


def _by_doc(heard: list[tuple[str, Any, Any]], docs: list[Any]) -> list[dict[str, Any]]:
    """A component may parse a Doc twice, or one of its own. Those of its own go with the first."""
    places = {id(doc): place for place, doc in enumerate(docs)}
    found: list[dict[str, list[Any]]] = [defaultdict(list) for _ in docs]
    for name, doc, scores in heard:
        found[places.get(id(doc), 0)][name].append(annotations.canonical(scores))
    return [{name: _joined(runs) for name, runs in each.items()} for each in found]


def _joined(runs: list[Any]) -> Any:
    return runs[0] if len(runs) == 1 else numpy.concatenate([each.ravel() for each in runs])
