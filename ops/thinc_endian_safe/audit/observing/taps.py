"""Listens to the layers of a pipeline."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy

from ...inference import fused, plugins
from ...inference.transformer.architecture import Unsupported
from ...model_tree import does_work, layers_by_path
from ..comparing.compare import BLOCK, Gap, compare_calls, digest
from ..record.annotations import canonical
from ..record.recordfile import Frame


class Taps:
    """Notes the output of each layer that does work.

    Where production runs a block of layers fused, the pipeline gets the fused result here too. The
    block then runs again layer by layer, for the taps, and the two results are compared. That is
    slow, so outside the sample only the output of the record's `blocks` is noted.
    """

    def __init__(self, nlp: Any, blocks: Sequence[str] | None, is_shared: bool = False) -> None:
        """Without `blocks`, they are those that the backend fuses here.

        Of a pipeline that `is_shared`, other threads' calls are not noted.
        """
        thread = threading.get_ident()
        self._is_anothers = lambda: is_shared and threading.get_ident() != thread
        nodes = layers_by_path(nlp)
        self.layers = {path: node for path, node in nodes.items() if does_work(node)}
        self._stages = {path: _stages_inside(node) for path, node in self.layers.items()}
        fusable = [path for path, node in nodes.items() if fused.recognise(node)]
        self.blocks = fusable if blocks is None else list(blocks)
        self.start(sampled=False)
        self._found = [(node, node._func) for node in nodes.values()]
        self._untapped = {id(node): node._func for node in self.layers.values()}
        for path, node in self.layers.items():
            node._func = self._tap(path, node._func)
        for path in {*fusable, *self.blocks} & nodes.keys():
            nodes[path]._func = self._tap_block(path, nodes[path])

    def remove(self) -> None:
        for node, forward in self._found:
            node._func = forward

    def start(self, sampled: bool) -> None:
        """Begins a batch. Each output is kept whole if `sampled`, and always as a digest."""
        self._sampled = sampled
        self.calls: list[Frame] = []
        self.departures: list[tuple[Frame, Gap]] = []  # Fused results unlike their layers'.

    def parameters(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """By path, the name and the weights of each layer, and of each step in a transformer."""
        found = {}
        for path, node in self.layers.items():
            names = filter(node.has_param, node.param_names)
            found[path] = node.name, {name: node.get_param(name) for name in names}
            for stage, arrays in self._stages[path].items():
                found[f"{path}.{stage}"] = _stage_name(stage), arrays
        return found

    def _tap(self, path: str, forward: Callable[..., Any]) -> Callable[..., Any]:
        def tapped(model: Any, X: Any, is_train: bool) -> Any:
            run = partial(forward, model, X, is_train=is_train)
            if self._is_anothers():
                return run()
            stages = self._stages[path]
            result, steps = plugins.runner_of(model).traced(model, run) if stages else (run(), [])
            for stage, output in zip(stages, steps):
                self._note(f"{path}.{stage}", _stage_name(stage), output)
            self._note(path, model.name, result[0])
            return result

        return tapped

    def _tap_block(self, path: str, block: Any) -> Callable[..., Any]:
        forward = block._func
        tapped = [(node, node._func) for node in block.walk() if id(node) in self._untapped]

        def around(model: Any, X: Any, is_train: bool) -> Any:
            run = partial(forward, model, X, is_train=is_train)
            if self._is_anothers():
                return run()
            by_layer = self._sampled or path not in self.blocks
            try:
                # A tapped layer is no longer Thinc's own, so it would not be fused.
                block._func = forward
                for node, _ in tapped:
                    node._func = self._untapped[id(node)]
                whole = run() if not by_layer or fused.recognise(block) else None
            finally:
                block._func = around
                for node, tap in tapped:
                    node._func = tap
            layered = run() if by_layer else None
            if whole and layered:
                self._compare(path, whole[0], layered[0])
            result: Any = whole or layered
            if path in self.blocks:
                self._note(path, BLOCK, result[0])
            return result

        return around

    def _compare(self, path: str, whole: Any, layered: Any) -> None:
        ours, theirs = (_call(path, "fused path", each, True) for each in (whole, layered))
        if ours["digest"] != theirs["digest"]:
            self.departures.append((ours, compare_calls(theirs, ours, True, 0)[0]))

    def _note(self, path: str, layer: str, output: Any) -> None:
        self.calls.append(_call(path, layer, output, self._sampled))


def _call(path: str, layer: str, output: Any, keep_outputs: bool) -> Frame:
    arrays = list(_arrays_in(output))
    return {
        "path": path,
        "layer": layer,
        "dtypes": list(dict.fromkeys(array.dtype.name for array in arrays)),
        "digest": digest(*arrays),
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


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, numpy.ndarray):
        if value.dtype.kind in "fiub":
            yield canonical(value)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _arrays_in(item)
    elif hasattr(value, "lengths"):  # Ragged or Padded
        yield from _arrays_in((value.data, value.lengths))
