"""A pipeline of our own, loaded to be watched."""

import contextlib
import os
from typing import Any

from ...check import host
from ...disk import digests, folders
from ...hooks import activation, installer
from ..job import Description, Job
from ..record import extensions
from ..record.coverage import Watcher
from ..report.keys import ObservingHost
from . import loading, reference
from .running import Runner
from .taps import Taps


class Observer:
    def __init__(self, job: Job) -> None:
        activation.install_if_selected()  # A worker may have got the package without its .pth file.
        # Finding layers takes a walk over every object, which only a second run needs.
        others = reference.all_layers() if job.is_recording else {}
        self.nlp, self._code = loading.load(job.pipeline, job.code)
        self.has_two_runs = job.is_recording and reference.is_a_second_run()
        layers = reference.all_layers() if self.has_two_runs else {}
        self._layers = [layer for key, layer in layers.items() if key not in others]
        self._getters = extensions.full_names(job.extensions)
        with self.as_reference() if self.has_two_runs else contextlib.nullcontext():
            self.taps = Taps(self.nlp, job.blocks)
        self.watcher = Watcher(self.nlp)
        self.runner = Runner(self.taps, self.watcher.pipe, self._getters, job.format)

    def as_reference(self) -> contextlib.AbstractContextManager[None]:
        return reference.running(self._layers)

    def host(self) -> ObservingHost:
        from ...check.answers import arithmetic_is_right

        return {
            **host.describe(),
            "reference_arithmetic": arithmetic_is_right(),
            "hooks": {each.hook.name: each.state for each in installer.status()},
            "settings": host.settings_in_force() | {"hash_seed": os.environ.get("PYTHONHASHSEED")},
            "packages": host.packages(),
        }

    def describe(self) -> Description:
        nlp, parameters = self.nlp, self.taps.parameters()
        files = folders.files(nlp.path) if nlp.path else {}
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
            thinc_layers=list(self.taps.layers),
            blocks=self.taps.blocks,
            runs=1 + self.has_two_runs,
            extensions=self._getters,
            other_getters=[name for name in extensions.getters() if name not in self._getters],
            other_defaults=[n for n in extensions.with_defaults() if n not in self._getters],
            disabled=list(nlp.disabled),
            parsers=[name for name, each in nlp.pipeline if _steps_in_compiled_code(each)],
            labels={str(each) for _, part in nlp.pipeline for each in _labels_of(part)},
            repertoire=self.watcher.repertoire,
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
