"""Matches a file's arrays and manifest to a model."""

import warnings
from typing import Any

import numpy

from ..formats import ngrams
from . import attrs
from .files import Contents
from .manifest import Manifest
from .plan import Plan
from .renaming import layer_of, path_translator
from .state import VECTORS, State, combinator_of


def plan_arrays(
    state: State, contents: Contents, sources: dict[str, str], saved: Manifest | None, plan: Plan
) -> None:
    current = state.arrays()
    tied: dict[int, Any] = {}
    for name in sources.keys() - current.keys():
        if sources[name] in contents.refused:
            plan.errors.append(contents.why_refused(sources[name]))
        else:
            plan.unexpected(name)
    for name, old in current.items():
        if name not in sources:
            if old is not None or saved is None:
                plan.missing(name)
            continue
        source = sources[name]
        # An incidental array that does not fit leaves its place as unfilled as it found it.
        problems = plan.unmatched if source in contents.incidental else plan.errors
        if source in contents.refused:
            problems.append(contents.why_refused(source))
            continue
        new = contents.arrays[source]
        if old is None and saved is None:
            problems.append(f"unallocated: {name}. Initialize the model, to give it its shapes.")
            continue
        if old is not None:
            # MATLAB cannot tell a vector from a matrix of one row, and drops trailing ones.
            if contents.from_matlab and new.squeeze().shape == old.squeeze().shape:
                new = new.reshape(old.shape)
            if new.shape != old.shape:
                problems.append(f"mis-shaped: {name} is {new.shape} in the file, not {old.shape}")
                continue
            if not numpy.can_cast(new.dtype, old.dtype, "same_kind"):
                problems.append(f"mis-typed: {name} is {new.dtype} in the file, not {old.dtype}")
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
            plan.then(state.parameters[name].replace, new)


def warn_of_lost_seeds(state: State, loaded: dict[str, str]) -> None:
    seeded = [name for name, each in state.parameters.items() if "seed" in each.layer.attrs]
    if names := [name for name in seeded if name in loaded]:
        warnings.warn(
            f"This file has no manifest, so it lacks the hash seeds of {', '.join(names)}. "
            "Unless the model was built with the same explicit seeds, its answers will be wrong.",
            stacklevel=3,
        )


def plan_layers(
    state: State, saved: Manifest, names: list[str], sources: dict[str, str], plan: Plan
) -> None:
    """Dims, attrs and structure. `names` are the file's arrays, and `sources` those in use."""
    translate = path_translator(names, sources)
    moved = {translate(path): entry for path, entry in saved["layers"].items()}
    # With its own arrays a layer has a firmer claim to a place than one that only follows others.
    moved |= {layer_of(t): saved["layers"].get(layer_of(s)) for t, s in sources.items()}
    records = {path: entry for path, entry in moved.items() if path and entry}
    loaded = set(map(layer_of, sources))
    # Whoever renames says that the structure differs. Then only state that is left over counts.
    is_renamed = any(target != source for target, source in sources.items())
    for path, layer in state.layers.items():
        if path not in loaded and any(map(layer.has_param, layer.param_names)):
            continue
        if path in records and records[path]["combinator"] == combinator_of(layer):
            _plan_layer(path, layer, records[path], plan)
        elif path in records:
            plan.missing(f"the layer {path} ({combinator_of(layer) or layer.name})")
        elif not (layer.param_names or is_renamed):
            plan.missing(f"the layer {path}")
    for path in records.keys() - state.layers.keys() - loaded - state.shared().keys():
        if records[path]["attrs"] or not is_renamed:
            plan.unexpected(f"the layer {path}")
    shared = {translate(path): translate(first) for path, first in saved["shared"].items()}
    _check_sharing(state, set(records), {p: f for p, f in shared.items() if p and f}, plan)
    _check_meanings(state, saved, sources, plan)


def _plan_layer(path: str, layer: Any, saved: dict[str, Any], plan: Plan) -> None:
    for name, size in saved["dims"].items():
        if layer.has_dim(name) is None:
            plan.then(layer.set_dim, name, size)
        # A combinator's dims only echo those of its children, which are checked themselves.
        elif layer.param_names and layer.has_dim(name) and layer.get_dim(name) != size:
            here = layer.get_dim(name)
            plan.errors.append(f"mis-shaped: {name} of {path} is {size} in the file, not {here}")
    plan.then(layer.attrs.pop, ngrams.ORDER, None)  # It spoke of the earlier weights.
    plan.then(layer.attrs.update, attrs.decode_all(saved["attrs"], layer))


def _check_sharing(state: State, saved: set[str], saved_shared: dict[str, str], plan: Plan) -> None:
    shared = state.shared()
    in_both = (state.layers | shared).keys() & (saved | saved_shared.keys())
    for path in sorted(in_both):
        here, there = (
            f"the same layer as {each[path]}" if path in each else "a layer of its own"
            for each in (shared, saved_shared)
        )
        if here != there:
            problem = f"{path} is {there} in the file, but {here} here"
            plan.errors.append(f"shared differently: {problem}")


def _check_meanings(state: State, saved: Manifest, sources: dict[str, str], plan: Plan) -> None:
    labels = state.labels()
    components = {(here.split(".")[0], there.split(".")[0]) for here, there in sources.items()}
    for here, there in sorted(components):
        if here in labels and labels[here] != saved["labels"].get(there, labels[here]):
            plan.errors.append(f"other labels: {here} does not have the saved ones, in their order")
    if VECTORS in sources and state.vector_keys() not in (None, saved["vector_keys"]):
        plan.errors.append(
            f"other words: the rows of {VECTORS} were saved for other keys or hashing"
        )
