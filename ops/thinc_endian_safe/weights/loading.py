"""Matches a file's arrays and manifest to a model."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy

from . import attrs
from .manifest import Manifest
from .plan import Plan
from .state import VECTORS, State, combinator_of

Rename = Mapping[str, str | None] | Callable[[str], str | None] | None


def renamed(names: list[str], rename: Rename, plan: Plan) -> dict[str, str]:
    """From the model's name to the file's. A name that `rename` turns into None is dropped."""
    sources: dict[str, str] = {}
    for name in names:
        target = rename(name) if callable(rename) else (rename or {}).get(name, name)
        if target in sources:
            plan.errors.append(f"renamed twice: {sources[target]} and {name} both become {target}")
        elif target is not None:
            sources[target] = name
    return sources


def plan_arrays(
    state: State, arrays: dict[str, Any], saved: Manifest | None, from_matlab: bool, plan: Plan
) -> None:
    current = state.arrays()
    tied: dict[int, Any] = {}
    for name in arrays.keys() - current.keys():
        plan.unexpected(name)
    for name, old in current.items():
        new = arrays.get(name)
        if new is None:
            if old is not None or saved is None:
                plan.missing(name)
            continue
        if old is None and saved is None:
            plan.errors.append(f"unallocated: {name}. Initialize the model, to give it its shapes.")
            continue
        if old is not None:
            # MATLAB cannot tell a vector from a matrix of one row, and drops trailing ones.
            if from_matlab and new.squeeze().shape == old.squeeze().shape:
                new = new.reshape(old.shape)
            if new.shape != old.shape:
                plan.errors.append(
                    f"mis-shaped: {name} is {new.shape} in the file, not {old.shape}"
                )
                continue
            if not numpy.can_cast(new.dtype, old.dtype, "same_kind"):
                plan.errors.append(f"mis-typed: {name} is {new.dtype} in the file, not {old.dtype}")
                continue
            new = numpy.asarray(new, new.dtype if saved else old.dtype.newbyteorder("="), order="C")
            # Layers that hold one array between them go on doing so.
            twin = tied.setdefault(id(old), new)
            if twin is not new and not numpy.array_equal(twin, new, equal_nan=True):
                plan.errors.append(f"shared differently: {name} is tied to another in the model")
            new = twin
        if name == VECTORS:
            plan.then(setattr, state.vectors, "data", new)
        else:
            layer, parameter = state.parameters[name]
            plan.then(layer.set_param, parameter, layer.ops.asarray(new))


def warn_of_lost_seeds(state: State, loaded: dict[str, str]) -> None:
    seeded = [name for name, (layer, _) in state.parameters.items() if "seed" in layer.attrs]
    if names := [name for name in seeded if name in loaded]:
        warnings.warn(
            f"This file has no manifest, so it lacks the hash seeds of {', '.join(names)}. "
            "Unless the model was built with the same explicit seeds, its answers will be wrong.",
            stacklevel=3,
        )


def plan_layers(state: State, saved: Manifest, sources: dict[str, str], plan: Plan) -> None:
    """Dims, attrs and structure. A layer is matched through its parameters, if it has any."""
    moved = {_layer_of(target): _layer_of(source) for target, source in sources.items()}
    same_structure = all(target == source for target, source in sources.items())
    for path, layer in state.layers.items():
        if layer.param_names and path in moved:
            source = moved[path]
        elif same_structure and not any(map(layer.has_param, layer.param_names)):
            source = path
        else:
            continue
        if source not in saved["layers"]:
            if not layer.param_names:
                plan.missing(f"the layer {path}")
        elif saved["layers"][source]["combinator"] != combinator_of(layer):
            plan.missing(f"the layer {path} ({combinator_of(layer) or layer.name})")
        else:
            _plan_layer(path, layer, saved["layers"][source], plan)
    if same_structure:
        with_arrays = set(map(_layer_of, saved["arrays"]))
        for path in (
            saved["layers"].keys() - state.layers.keys() - with_arrays - state.shared().keys()
        ):
            plan.unexpected(f"the layer {path}")
        _check_sharing(state, saved, plan)
    _check_meanings(state, saved, sources, plan)


def _layer_of(array_name: str) -> str:
    return array_name.rpartition(".")[0]


def _plan_layer(path: str, layer: Any, saved: dict[str, Any], plan: Plan) -> None:
    for name, size in saved["dims"].items():
        if layer.has_dim(name) is None:
            plan.then(layer.set_dim, name, size)
        # A combinator's dims only echo those of its children, which are checked themselves.
        elif layer.param_names and layer.has_dim(name) and layer.get_dim(name) != size:
            plan.errors.append(
                f"mis-shaped: {name} of {path} is {size} in the file, not {layer.get_dim(name)}"
            )
    plan.then(layer.attrs.update, attrs.decode_all(saved["attrs"], layer))


def _check_sharing(state: State, saved: Manifest, plan: Plan) -> None:
    shared = state.shared()
    in_both = (state.layers | shared).keys() & (saved["layers"] | saved["shared"]).keys()
    for path in sorted(in_both):
        here, there = (
            f"the same layer as {each[path]}" if path in each else "a layer of its own"
            for each in (shared, saved["shared"])
        )
        if here != there:
            plan.errors.append(
                f"shared differently: {path} is {there} in the file, but {here} here"
            )


def _check_meanings(state: State, saved: Manifest, sources: dict[str, str], plan: Plan) -> None:
    labels = state.labels()
    components = {
        (target.split(".")[0], source.split(".")[0]) for target, source in sources.items()
    }
    for here, there in sorted(components):
        if here in labels and labels[here] != saved["labels"].get(there, labels[here]):
            plan.errors.append(f"other labels: {here} does not have the saved ones, in their order")
    if VECTORS in sources and state.vector_keys() not in (None, saved["vector_keys"]):
        plan.errors.append(f"other words: the rows of {VECTORS} were saved for other keys")
