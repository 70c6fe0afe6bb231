"""What training needs in order to go on exactly: the optimizer, gradients and random state."""

import itertools
import math
import random
from typing import Any

import numpy

from .manifest import Manifest
from .plan import Plan, put
from .state import State

PREFIX = "optimizer:"
_TABLES = ("mom1", "mom2", "averages")
_GRADIENT = "gradient"
_NO_STEP = (
    "the optimizer has a schedule for {names}, and Thinc does not count its steps. Save with "
    "step=N, where N is how often optimizer.step_schedules() has been called."
)


def _array_name(table: str, parameter: str) -> str:
    return f"{PREFIX}{table}:{parameter}"


def capture(state: State, optimizer: Any, step: int | None) -> tuple[dict[str, Any], Manifest]:
    """The optimizer's arrays by name, and the rest for the manifest."""
    if optimizer.schedules and step is None:
        raise ValueError(_NO_STEP.format(names=", ".join(optimizer.schedules)))
    keys = {name: parameter.optimizer_key for name, parameter in state.parameters.items()}
    arrays = {
        _array_name(table, name): getattr(optimizer, table)[key]
        for table in _TABLES
        for name, key in keys.items()
        if key in (getattr(optimizer, table) or ())
    }
    # Gradients can be pending between steps: spaCy updates a shared tok2vec one step late.
    gradients = {n: p.gradient for n, p in state.parameters.items() if p.gradient is not None}
    arrays |= {_array_name(_GRADIENT, name): g for name, g in gradients.items() if g.any()}
    counts = optimizer.nr_update
    numpy_state: Any = numpy.random.get_state()
    return arrays, {
        "updates": {name: counts[key] for name, key in keys.items() if key in counts},
        # Thinc steps a parameter whose gradient is zero, but not one that has none.
        "with_gradient": list(gradients),
        "keeps_averages": optimizer.averages is not None,
        "scheduled": {name: float(getattr(optimizer, name)) for name in optimizer.schedules},
        # Dropout draws from NumPy's generator, and spaCy shuffles and cuts with Python's.
        "numpy_random": [numpy_state[0], numpy_state[1].tolist(), *numpy_state[2:]],
        "python_random": random.getstate(),
    }


def plan_restore(
    state: State,
    optimizer: Any,
    arrays: dict[str, Any],
    manifest: Manifest | None,
    sources: dict[str, str],
    plan: Plan,
) -> None:
    saved = manifest and manifest["optimizer"]
    if not manifest or not saved:
        plan.missing("the optimizer's state")
        return
    if saved["keeps_averages"] != (optimizer.averages is not None):
        (plan.unexpected if saved["keeps_averages"] else plan.missing)("the optimizer's averages")
    for name, source in sources.items():
        if name in state.parameters:
            parameter = state.parameters[name]
            layer, key = parameter.layer, parameter.optimizer_key
            values = {table: arrays.get(_array_name(table, source)) for table in _TABLES}
            for table, value in values.items():
                moved = value if value is None else layer.ops.asarray(value)
                plan.then(put, getattr(optimizer, table), key, moved)
            plan.then(put, optimizer.nr_update, key, saved["updates"].get(source))
            gradient = arrays.get(_array_name(_GRADIENT, source))
            if gradient is not None:
                gradient = layer.ops.asarray(gradient)
            elif source in saved["with_gradient"] and source in arrays:
                gradient = layer.ops.alloc(arrays[source].shape, dtype=arrays[source].dtype)
            plan.then(parameter.set_gradient, gradient)
    _plan_schedules(optimizer, saved["scheduled"], manifest["step"], plan)
    version, words, gauss = saved["python_random"]
    plan.then(random.setstate, (version, tuple(words), gauss))
    plan.then(numpy.random.set_state, tuple(saved["numpy_random"]))


def _plan_schedules(optimizer: Any, saved: dict[str, float], step: int | None, plan: Plan) -> None:
    for name in saved.keys() - optimizer.schedules.keys():
        plan.unexpected(f"a schedule for the optimizer's {name}")
    if optimizer.schedules and step is None:
        plan.errors.append("no step: " + _NO_STEP.format(names=", ".join(optimizer.schedules)))
        return
    for name in optimizer.schedules:
        # A generator cannot be rewound, so the optimizer keeps a twin that has not moved.
        optimizer.schedules[name], ahead = itertools.tee(optimizer.schedules[name])
        value = getattr(optimizer, name)
        for value in itertools.islice(ahead, step):  # noqa: B007 - the last one is wanted
            pass
        if name in saved and not math.isclose(value, saved[name], rel_tol=1e-9):
            plan.errors.append(
                f"other schedule: after {step} steps {name} is {value}, but it was saved at "
                f"{saved[name]}. Check `step`, and load into a new optimizer with that schedule."
            )
        plan.then(setattr, optimizer, name, value)
        plan.then(put, optimizer.schedules, name, ahead)
