"""Runs one batch and writes down what the pipeline did, the same way for every command."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy

from ...inference import parser_steps
from ...patching import attempts
from ..comparing import judge
from ..model import Frame
from ..model.differences import Failure, RunError
from ..model.job import Job, Rules
from ..record import annotations, extensions, predictions
from .taps import Taps


class Runner:
    def __init__(self, job: Job, taps: Taps, pipe: Callable[[list[str]], Any]) -> None:
        self._format, self._taps, self._pipe = job.format, taps, pipe
        self.getters = extensions.full_names(job.extensions)
        self.opaque_types: set[str] = set()

    def run(self, batch: Frame) -> Frame:
        """`batch` gives the texts and their places, and for predictions the columns to keep."""
        self._taps.start(batch["sampled"])
        asked = [{key: each[key] for key in ("text", "place")} for each in batch["documents"]]
        try:
            found = self._answers([each["text"] for each in asked], batch.get("columns"))
            documents = [one | other for one, other in zip(asked, found, strict=True)]
        except (Exception, SystemExit) as error:  # A component can fail in any way.
            raise RunError(Failure.of(error, "answering", [d["place"] for d in asked])) from None
        return {"documents": documents, "sampled": batch["sampled"], "calls": self._taps.calls}

    def verify(self, recorded: Frame, rules: Rules, is_backend: bool) -> judge.Findings:
        try:
            found, failure = self.run(recorded), None
        except RunError as error:  # It ran on the other host, so this is a finding.
            found, failure = {"documents": [], "calls": self._taps.calls}, error.args[0]
        found["departures"] = self._taps.departures
        return replace(judge.batch(recorded, found, rules, is_backend), failure=failure)

    def _answers(self, texts: list[str], columns: list[str] | None) -> list[Frame]:
        if columns is not None:
            return predictions.as_saved(list(self._pipe(texts)), columns)
        heard: list[tuple[str, Any, Any]] = []
        docs = attempts.with_value(
            parser_steps.listener, lambda *told: heard.append(told), lambda: list(self._pipe(texts))
        )
        described = (
            annotations.describe(doc, self.opaque_types, self.getters, self._format) for doc in docs
        )
        return [each | {"steps": steps} for each, steps in zip(described, _by_doc(heard, docs))]


def _by_doc(heard: list[tuple[str, Any, Any]], docs: list[Any]) -> list[dict[str, Any]]:
    """A component may parse a Doc twice, or one of its own. Those of its own go with the first."""
    places = {id(doc): place for place, doc in enumerate(docs)}
    found: list[dict[str, list[Any]]] = [defaultdict(list) for _ in docs]
    for name, doc, scores in heard:
        found[places.get(id(doc), 0)][name].append(annotations.canonical(scores))
    return [{name: _joined(runs) for name, runs in each.items()} for each in found]


def _joined(runs: list[Any]) -> Any:
    return runs[0] if len(runs) == 1 else numpy.concatenate([each.ravel() for each in runs])
