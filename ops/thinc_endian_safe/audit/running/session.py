"""A pipeline of our own, loaded to be watched, and all that a worker does with it."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from ... import __version__, settings
from ...check import host
from ...disk import digests, folders
from ...hooks import activation, installer
from ..comparing import judge, runs
from ..model import Frame
from ..model.differences import Failure, RunError
from ..model.job import Answer, Counts, Description, Job, Rules, digest_of
from ..model.keys import ObservingHost, UnstableField
from ..record import extensions, recordfile
from . import loading, repeating
from .coverage import Watcher
from .runner import Runner
from .taps import Taps


class Session:
    def __init__(self, job: Job, start: Callable[..., Any]) -> None:
        """`start` gives another session, in a fresh Python with some variables set."""
        activation.install_if_selected()  # A worker may have got the package without its .pth file.
        self._job, self._start, self._reference = replace(job, wants_reference=False), start, None
        # The reference run has a process of its own, so that it shares no word and no state.
        if job.wants_reference and settings.mode() == "auto" and not settings.backend_selected():
            skipped = ",".join(settings.skipped_hooks() - {"selection"})
            self._reference = start(self._job, **{settings.MODE: "on", settings.SKIP: skipped})
        try:
            self._nlp, self._code = loading.load(job.pipeline, job.code)
            blocks = self._reference.call("blocks") if self._reference else job.blocks
            self._taps, self._watcher = Taps(self._nlp, blocks), Watcher(self._nlp)
            self._runner = Runner(job, self._taps, self._watcher.pipe)
        except BaseException:
            self.close()
            raise
        if job.taps_layers:
            self._taps.attach()

    def close(self) -> None:
        if self._reference:
            self._reference.close()

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self, method)(*arguments)

    def answer(self, method: str, *arguments: Any) -> Answer:
        setting, counts = self._setting, Counts()
        self._watcher.counts, self._runner.opaque_types = counts, counts.opaque_types
        return Answer(self.call(method, *arguments), self._host, setting, counts)

    def blocks(self) -> list[str]:
        return self._taps.blocks

    def run(self, batch: Frame) -> Frame:
        found = self._runner.run(batch)
        if self._taps.departures:
            raise RunError(self._taps.departures[0])
        return found

    def record(self, asked: Frame) -> tuple[bytes, runs.Disagreement]:
        if self._reference:
            self._reference.send("run", asked)
        batch, disagreement = self.run(asked), runs.Disagreement()
        if self._reference:
            batch, disagreement = runs.joined(batch, self._reference.receive())
        only_digests = self._job.digests and not asked["sampled"]
        stored = recordfile.packed(runs.with_only_digests(batch) if only_digests else batch)
        try:  # A fault must show now, while the recording host is still at hand.
            read = recordfile.unpacked_batch(stored, "that was being written")
            findings = judge.batch(read, batch, Rules(), is_backend=False)
            if findings.bits or findings.differing:
                raise ValueError("they read back changed")
        except ValueError as error:
            places = [each["place"] for each in asked["documents"]]
            raise RunError(Failure.of(error, "reading back", places)) from None
        return stored, disagreement

    def verify(self, batch: Frame | bytes, path: str, rules: Rules) -> judge.Findings:
        recorded = recordfile.unpacked_batch(batch, path) if isinstance(batch, bytes) else batch
        return self._runner.verify(recorded, rules, self._host["backend"] == "endian_safe")

    def unstable_fields(self, rerun: repeating.Rerun) -> list[UnstableField]:
        start = partial(self._start, replace(self._job, taps_layers=False))
        return rerun.unstable_fields(start, self._job.is_in_order)

    def trace(self, batches: list[list[str]]) -> repeating.Trace:
        try:
            return repeating.trace(self._nlp, batches, self._runner.getters)
        except (Exception, SystemExit) as error:  # A component can fail in any way.
            raise RunError(Failure.of(error, "repeating", [])) from None

    def describe(self) -> Description:
        return self._description

    @cached_property
    def _setting(self) -> dict[str, str]:
        pipeline = self._description
        return {
            "the pipeline's files": digest_of(pipeline.files),
            "the pipeline's code": digest_of(pipeline.code),
            "the pipeline's parameters": digest_of(pipeline.parameters),
            "the release of thinc-endian-safe": __version__,
            "the source of thinc-endian-safe": str(self._host["source_digest"]),
            f"the backend ({settings.MODE})": f"{self._host['backend']} {pipeline.runs}",
            f"the hooks ({settings.SKIP})": " ".join(pipeline.blocks),
        }

    @cached_property
    def _host(self) -> ObservingHost:
        from ...check.answers import arithmetic_is_right

        return {
            **host.describe(),
            "reference_arithmetic": arithmetic_is_right(),
            "hooks": {each.hook.name: each.state for each in installer.status()},
            "settings": host.settings_in_force() | {"hash_seed": os.environ.get("PYTHONHASHSEED")},
            "packages": host.packages(),
        }

    @cached_property
    def _description(self) -> Description:
        nlp, parameters, getters = self._nlp, self._taps.parameters(), self._runner.getters
        files = folders.files(nlp.path) if nlp.path else {}
        labels = (str(label) for _, component in nlp.pipeline for label in _labels_of(component))
        return Description(
            name=f"{nlp.meta['lang']}_{nlp.meta['name']}",
            version=str(nlp.meta["version"]),
            files={name: digests.of_file(path) for name, path in files.items() if path.is_file()},
            code=self._code,
            has_custom_code=loading.has_custom_code(nlp, self._code),
            parameters={
                path: {name: digests.of_array(array) for name, array in arrays.items()}
                for path, (_, arrays) in parameters.items()
            },
            layers={
                path: (layer, {name: array.dtype.name for name, array in arrays.items()})
                for path, (layer, arrays) in parameters.items()
            },
            thinc_layers=list(self._taps.layers),
            blocks=self._taps.blocks,
            runs=2 if self._reference else 1,
            extensions=getters,
            other_getters=[name for name in extensions.getters() if name not in getters],
            other_defaults=[name for name in extensions.with_defaults() if name not in getters],
            components=list(nlp.pipe_names),
            disabled=list(nlp.disabled),
            parsers=[name for name, each in nlp.pipeline if _steps_in_compiled_code(each)],
            declared={*labels, *extensions.registered()},
            labels=self._watcher.labels,
            rules=self._watcher.rules,
        )


def _steps_in_compiled_code(component: Any) -> bool:
    """A beam's scores come from a layer, which is tapped as any other is."""
    from spacy.pipeline.transition_parser import Parser

    if not isinstance(component, Parser):
        return False
    return component.cfg["beam_width"] == 1 or not component.model.attrs.get("has_upper")


def _labels_of(component: Any) -> Any:
    labels = getattr(component, "labels", ())
    return labels if isinstance(labels, (tuple, list, set, frozenset, dict)) else ()
