"""Runs a pipeline and writes down what it did, the same way for `record` and for `verify`."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy

from ...disk import digests, folders
from ...inference import fused, plugins
from ...inference.transformer.architecture import Unsupported
from ...model_tree import does_work, layers_by_path
from .. import host
from . import annotations
from .compare import Gap, compare_calls
from .recordfile import Frame


class Observer:
    """Loads a pipeline of its own, and taps each layer that does work.

    Where production runs a block of layers fused, the pipeline gets the fused result here too. The
    block then runs again layer by layer, for the taps, and the two results are compared.
    """

    def __init__(self, pipeline: str, code: Path | None) -> None:
        self.name, self.nlp = pipeline, _load(pipeline, code)
        nodes = layers_by_path(self.nlp)
        self.layers = {path: node for path, node in nodes.items() if does_work(node)}
        self._stages = {path: _stages_inside(node) for path, node in self.layers.items()}
        self.calls: list[Frame] = []  # Of the last batch, as far as it got.
        self.departures: list[tuple[Frame, Gap]] = []  # Fused results unlike their layers'.
        self._sampled = False
        self._opaque_types: set[str] = set()
        blocks = {path: node for path, node in nodes.items() if fused.recognise(node)}
        self._untapped = {id(node): node._func for node in self.layers.values()}
        for path, node in self.layers.items():
            node._func = self._tap(path, node._func)
        for path, node in blocks.items():
            node._func = self._both_ways(path, node)

    def header(self) -> Frame:
        from ..check import gemm_is_right

        files = folders.files(self.nlp.path) if self.nlp.path else {}
        return {
            "pipeline": self.name,
            "host": {**host.describe(), "reference_arithmetic": gemm_is_right()},
            "files": {
                name: digests.of_file(path) for name, path in files.items() if path.is_file()
            },
            "parameters": {
                path: {name: digests.of_array(array) for name, array in arrays.items()}
                for path, (_, arrays) in self.parameters().items()
            },
        }

    def parameters(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """By path, the name and the weights of each layer, and of each step in a transformer."""
        found = {}
        for path, node in self.layers.items():
            names = filter(node.has_param, node.param_names)
            found[path] = node.name, {name: node.get_param(name) for name in names}
            for stage, arrays in self._stages[path].items():
                found[f"{path}.{stage}"] = _stage_name(stage), arrays
        return found

    def run(self, texts: list[str], places: list[str], sampled: bool) -> Frame:
        """One batch. Each layer's output is kept whole if `sampled`, and always as a digest."""
        self.calls, self.departures, self._sampled = [], [], sampled
        docs = self.nlp.pipe(texts, batch_size=len(texts))
        documents = [
            {"text": text, "place": place, **annotations.describe(doc, self._opaque_types)}
            for text, place, doc in zip(texts, places, docs, strict=True)
        ]
        return {"documents": documents, "sampled": sampled, "calls": self.calls}

    def notes(self) -> list[str]:
        if not self._opaque_types:
            return []
        return [
            f"User data of type {', '.join(sorted(self._opaque_types))} was not compared. Give the "
            "class a __repr__ that shows its value, or make it a dataclass."
        ]

    def _tap(self, path: str, forward: Callable[..., Any]) -> Callable[..., Any]:
        def tapped(model: Any, X: Any, is_train: bool) -> Any:
            run = partial(forward, model, X, is_train=is_train)
            stages = self._stages[path]
            result, steps = plugins.runner_of(model).traced(model, run) if stages else (run(), [])
            for stage, output in zip(stages, steps):
                self._note(f"{path}.{stage}", _stage_name(stage), output)
            self._note(path, model.name, result[0])
            return result

        return tapped

    def _both_ways(self, path: str, block: Any) -> Callable[..., Any]:
        forward = block._func
        taps = [(node, node._func) for node in block.walk() if id(node) in self._untapped]

        def compared(model: Any, X: Any, is_train: bool) -> Any:
            try:
                for node, _ in taps:
                    node._func = self._untapped[id(node)]
                result = forward(model, X, is_train=is_train)
            finally:
                for node, tap in taps:
                    node._func = tap
            layered, ours = (
                _call(path, "fused path", output, keep_outputs=True)
                for output in (forward(model, X, is_train=is_train)[0], result[0])
            )
            if ours["digest"] != layered["digest"]:
                self.departures.append((ours, compare_calls(layered, ours, True, 0)[0]))
            return result

        return compared

    def _note(self, path: str, layer: str, output: Any) -> None:
        self.calls.append(_call(path, layer, output, self._sampled))


def _call(path: str, layer: str, output: Any, keep_outputs: bool) -> Frame:
    arrays = list(_arrays_in(output))
    summary = "".join(f"{a.dtype.name}{a.shape}{digests.of_array(a)}" for a in arrays)
    return {
        "path": path,
        "layer": layer,
        "dtypes": list(dict.fromkeys(array.dtype.name for array in arrays)),
        "digest": hashlib.sha256(summary.encode()).hexdigest()[:32],
        # Copied, since later layers work in place.
        "outputs": [array.copy() for array in arrays] if keep_outputs else [],
    }


def _stages_inside(node: Any) -> dict[str, dict[str, Any]]:
    """To Thinc a whole transformer is one layer."""
    try:
        return runner.stages(node) if (runner := plugins.runner_of(node)) else {}
    except Unsupported:
        return {}


def _stage_name(stage: str) -> str:
    return "encoder layer" if stage.startswith("layers.") else stage


def _load(pipeline: str, code: Path | None) -> Any:
    try:
        import spacy
    except ImportError:
        raise ImportError("this command needs spaCy: pip install 'spacy>=3.7.5,<3.9'") from None
    try:
        if code:
            spacy.util.import_file("python_code", code)
    except Exception as error:
        raise ValueError(f"cannot import {code}: {type(error).__name__}: {error}") from error
    try:
        return spacy.load(pipeline)
    except Exception as error:  # A damaged file can fail in any way.
        hint = "\nIf it has custom components, name their file with --code." * (
            "E002" in str(error)
        )
        raise ValueError(f"cannot load the pipeline {pipeline}: {error}{hint}") from error


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, numpy.ndarray):
        if value.dtype.kind in "fiub":
            yield annotations.canonical(value)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _arrays_in(item)
    elif hasattr(value, "lengths"):  # Ragged or Padded
        yield from _arrays_in((value.data, value.lengths))
