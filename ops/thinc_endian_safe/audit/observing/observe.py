"""Runs a pipeline and writes down what it did, the same way for `record` and for `verify`."""

import contextlib
import functools
from pathlib import Path
from typing import Any

from ...check import host
from ...disk import digests, folders
from ...hooks import activation
from ..job import Description, Job
from ..record import annotations, extensions
from ..record.coverage import Watcher
from ..record.recordfile import Frame
from ..report.keys import ObservingHost
from . import reference
from .taps import Taps


class Observer:
    """Loads a pipeline of its own."""

    def __init__(self, job: Job) -> None:
        activation.install_if_selected()  # A worker may have got the package without its .pth file.
        self._job = job
        # Finding layers takes a walk over every object, which only a second run needs.
        others = reference.all_layers() if job.is_recording else {}
        self._nlp = _load(job.pipeline, job.code)
        self.has_two_runs = job.is_recording and reference.is_a_second_run()
        layers = reference.all_layers() if self.has_two_runs else {}
        self._layers = [layer for key, layer in layers.items() if key not in others]
        homes = (getattr(each, "__module__", "") for _, each in self._nlp.pipeline)
        self.has_custom_code = bool(job.code) or not all(home.startswith("spacy") for home in homes)
        self._getters = extensions.full_names(job.extensions)
        self.opaque_types: set[str] = set()
        with self.as_reference() if self.has_two_runs else contextlib.nullcontext():
            self.taps = Taps(self._nlp, job.blocks)
        self.watcher = Watcher(self._nlp)

    def as_reference(self) -> contextlib.AbstractContextManager[None]:
        return reference.running(self._layers)

    def host(self) -> ObservingHost:
        from ...check.answers import arithmetic_is_right

        return {**host.describe(), "reference_arithmetic": arithmetic_is_right()}

    def describe(self) -> Description:
        nlp, parameters = self._nlp, self.taps.parameters()
        files = folders.files(nlp.path) if nlp.path else {}
        return Description(
            name=f"{nlp.meta['lang']}_{nlp.meta['name']}",
            version=str(nlp.meta["version"]),
            files={name: digests.of_file(path) for name, path in files.items() if path.is_file()},
            parameters={
                path: {name: digests.of_array(array) for name, array in arrays.items()}
                for path, (_, arrays) in parameters.items()
            },
            layers={
                path: (layer, {name: array.dtype.name for name, array in arrays.items()})
                for path, (layer, arrays) in parameters.items()
            },
            thinc_layers=list(self.taps.layers),
            blocks=self.taps.blocks,
            runs=1 + self.has_two_runs,
            extensions=self._getters,
            other_getters=[name for name in extensions.getters() if name not in self._getters],
            disabled=list(nlp.disabled),
            repertoire=self.watcher.repertoire,
        )

    def run(self, texts: list[str], places: list[str], sampled: bool) -> Frame:
        """One batch. If it fails, `taps` has its calls as far as it got."""
        self.taps.start(sampled)
        describe = functools.partial(
            annotations.describe,
            opaque_types=self.opaque_types,
            getters=self._getters,
            links=self._job.format > 1,
        )
        documents = [
            {"text": text, "place": place, **describe(doc)}
            for text, place, doc in zip(texts, places, self.watcher.pipe(texts), strict=True)
        ]
        return {"documents": documents, "sampled": sampled, "calls": self.taps.calls}


def _load(pipeline: str, code: Path | None) -> Any:
    try:
        import spacy
    except ImportError:
        raise ImportError("this command needs spaCy: pip install 'spacy>=3.7.5,<3.9'") from None
    try:
        if code:
            _import_once(code, code.read_bytes())
    except Exception as error:
        raise ValueError(f"cannot import {code}: {type(error).__name__}: {error}") from error
    try:
        return spacy.load(pipeline)
    except Exception as error:  # A damaged file can fail in any way.
        hint = "\nIf it has custom components, name their file with --code." * (
            "E002" in str(error)
        )
        raise ValueError(f"cannot load the pipeline {pipeline}: {error}{hint}") from error


@functools.cache
def _import_once(code: Path, content: bytes) -> None:
    """A cluster's worker outlives a command, and spaCy refuses an extension that is set twice."""
    import spacy

    spacy.util.import_file("python_code", code)
