"""Listens to the layers of a pipeline."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy

from ...errors import Unsupported
from ...inference import embedding, plugins, recognition, window_encoder
from ...model_tree import does_work, layers_by_path
from ..comparing.compare import compare_calls, digest
from ..model import Frame
from ..model.differences import BLOCK, FUSED, LayerGap
from ..record.annotations import canonical

# It is set in the thread that audits. Others may be serving with the same pipeline.
is_auditing = ContextVar("is_auditing", default=False)


class _Tap:
    """Stands in for a layer's function. A pickle or a copy gets that function itself."""

    def __init__(self, forward: Any, listen: Callable[..., Any], is_wanted: Any) -> None:
        self._forward, self._listen, self._is_wanted = forward, listen, is_wanted

    def __call__(self, model: Any, X: Any, is_train: bool) -> Any:
        run = partial(self._forward, model, X, is_train=is_train)
        return self._listen(model, run) if self._is_wanted() else run()

    def __reduce__(self) -> Any:
        return operator.getitem, ([self._forward], 0)


class Taps:
    """Notes the output of each layer that does work.

    Where production runs a block of layers fused, the pipeline gets the fused result here too. The
    block then runs again layer by layer, for the taps, and the two results are compared. That is
    slow, so outside the sample only the output of the record's `blocks` is noted.
    """

    def __init__(self, nlp: Any, blocks: Sequence[str] | None) -> None:
        """Without `blocks`, they are those that the backend fuses here."""
        self._nodes = nodes = layers_by_path(nlp)
        self.layers = {path: node for path, node in nodes.items() if does_work(node)}
        self._stages = {path: _stages_inside(node) for path, node in self.layers.items()}
        self._fusable = [path for path, node in nodes.items() if _is_fused(node)]
        self.blocks = self._fusable if blocks is None else list(blocks)
        self._untapped = {id(node): node._func for node in nodes.values()}
        self.start(sampled=False)

    def attach(self, is_shared: bool = False) -> None:
        """A pipeline that is ours alone may predict in threads of its own."""
        is_wanted = is_auditing.get if is_shared else lambda: True
        for path, node in self.layers.items():
            node._func = _Tap(node._func, partial(self._at_layer, path), is_wanted)
        for path in {*self._fusable, *self.blocks} & self._nodes.keys():
            block = self._nodes[path]
            block._func = _Tap(block._func, partial(self._at_block, path), is_wanted)

    def remove(self) -> None:
        for node in self._nodes.values():
            node._func = self._untapped[id(node)]

    def start(self, sampled: bool) -> None:
        """Begins a batch. Each output is kept whole if `sampled`, and always as a digest."""
        self._sampled = sampled
        self.calls: list[Frame] = []
        self.departures: list[LayerGap] = []  # Fused results unlike their layers'.

    def parameters(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """By path, the name and the weights of each layer, and of each step in a transformer."""
        found = {}
        for path, node in self.layers.items():
            names = filter(node.has_param, node.param_names)
            found[path] = node.name, {name: node.get_param(name) for name in names}
            for stage, arrays in self._stages[path].items():
                found[f"{path}.{stage}"] = _stage_name(stage), arrays
        return found

    def _at_layer(self, path: str, model: Any, run: Callable[[], Any]) -> Any:
        stages = self._stages[path]
        result, steps = plugins.runner_of(model).traced(model, run) if stages else (run(), [])
        for stage, output in zip(stages, steps):
            self._note(f"{path}.{stage}", _stage_name(stage), output)
        self._note(path, model.name, result[0])
        return result

    def _at_block(self, path: str, block: Any, run: Callable[[], Any]) -> Any:
        by_layer = self._sampled or path not in self.blocks
        taps = [(node, node._func) for node in block.walk()]
        try:
            for node, _ in taps:  # A tapped layer is no longer Thinc's own, so it is not fused.
                node._func = self._untapped[id(node)]
            whole = run() if not by_layer or _is_fused(block) else None
        finally:
            for node, tap in taps:
                node._func = tap
        layered = run() if by_layer else None
        if whole and layered:
            ours, theirs = (_call(path, FUSED, each[0], True) for each in (whole, layered))
            gap, dtype = compare_calls(theirs, ours, True, 0)
            if ours["digest"] != theirs["digest"]:
                self.departures.append(LayerGap(FUSED, path, dtype, gap))
        result: Any = whole or layered
        if path in self.blocks:
            self._note(path, BLOCK, result[0])
        return result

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


def _is_fused(node: Any) -> bool:
    if (kind := recognition.kind(node)) == "chain":
        return bool(embedding.recognise(node))
    return kind == "with_array" and bool(window_encoder.recognise(node))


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
