"""The PyTorch layers of spaCy's two transformer plug-ins, run on our kernels.

Each has a module here with the same functions:

- `forward(model, X, is_train)` is the layer's. It raises `Unsupported` before it does any work.
- `stages(model)` names the steps inside the layer, and gives the weights of each.
- `traced(model, predict)` gives what `predict()` returns, and the output of each step.
- `sample(model)` is a small input, and `numbers(output)` the arrays to compare for it.
- `like_the_module(model, inputs)` answers the plug-in's converted input where PyTorch is absent.
"""

import sys
import weakref
from functools import partial
from importlib import import_module
from typing import Any

from ... import backend, forks, settings
from ...errors import Unsupported
from ...model_tree import layers_of
from ...patching.attempts import fault_of
from .weights import ArrayModule

# To Thinc they are all one kind of layer. The function that converts its output tells them apart.
_BY_CONVERTER = {
    "spacy_curated_transformers.models.architectures": "curated_encoder",
    "spacy_curated_transformers.models.scalar_weight": "curated_mixer",
    "spacy_transformers.layers.transformer_model": "hugging_face",
}
_TOLERANCE = 1e-3
_SETTINGS = bool, int, float, str
_verdicts: "weakref.WeakKeyDictionary[Any, tuple[list[Any], str]]" = weakref.WeakKeyDictionary()
# PyTorch's shim switches its module to prediction and back, which no other thread may see.
_trying = forks.lock_that_forks_wait_for()


def runner_of(model: Any) -> Any:
    """The module for this Thinc layer, or None if it is not one of the plug-ins'."""
    home = getattr(model.attrs.get("convert_outputs"), "__module__", "")
    return import_module(f".{_BY_CONVERTER[home]}", __name__) if home in _BY_CONVERTER else None


def forward(model: Any, X: Any, is_train: bool) -> Any:
    """Where there is no PyTorch, this is the layers' own function."""
    prove(model)
    return runner_of(model).forward(model, X, is_train)


def prove_all(nlp_or_model: Any) -> None:
    """A layer that we cannot run says so when it predicts."""
    if _BY_CONVERTER.keys() & sys.modules.keys() and "transformers" not in settings.skipped_hooks():
        for layer in layers_of(nlp_or_model):
            if runner_of(layer) and isinstance(layer.ops, backend.EndianSafeOps):
                fault_of(partial(prove, layer))


def prove(model: Any) -> None:
    """Raises Unsupported unless our kernels compute what this layer means."""
    module = model.shims[0]._model
    if module not in _verdicts or _verdicts[module][0] != _structure(module):
        with _trying:
            problem = _disagreement(model)
            # Taken afterwards, since a module may hook itself when it first runs.
            _verdicts[module] = _structure(module), problem
    if problem := _verdicts[module][1]:
        kind = type(module).__name__
        raise Unsupported(f"this {kind} computes something that we do not know ({problem})")


def _structure(module: Any) -> list[Any]:
    """What a verdict rests on: a program may replace, hook or adjust a part of a loaded model."""
    if isinstance(module, ArrayModule):
        return []
    of_all = sys.modules["torch.nn.modules.module"]
    found = [*of_all._global_forward_hooks, *of_all._global_forward_pre_hooks]
    for part in module.modules():
        found += type(part), *part._forward_hooks, *part._forward_pre_hooks
        own = [value for name, value in vars(part).items() if name != "training"]
        # A function may hold the module, which the verdict must not keep alive.
        found += (id(v) if callable(v) else v for v in own if callable(v) or type(v) in _SETTINGS)
    return found


def _disagreement(model: Any) -> str:
    runner, shim = runner_of(model), model.shims[0]
    X = runner.sample(model)
    ours = runner.numbers(runner.forward(model, X, False)[0])

    def agrees() -> bool:
        inputs, _ = model.attrs["convert_inputs"](model, X, False)
        is_absent = isinstance(shim._model, ArrayModule)
        output = runner.like_the_module(model, inputs) if is_absent else shim.predict(inputs)
        theirs = runner.numbers(model.attrs["convert_outputs"](model, (X, output), False)[0])
        return len(ours) == len(theirs) and all(
            a.shape == b.shape and abs(a - b).max() <= _TOLERANCE * max(1, abs(b).max())
            for a, b in zip(ours, theirs)
        )

    return fault_of(agrees, "its output differs")
