"""Saves and restores a whole model's weights, completely or not at all."""

import numbers
import os
from pathlib import Path
from typing import Any

import numpy

from ..byteorder import to_native
from ..disk.atomic import replacing
from ..errors import ByteOrderError
from ..hooks.byte_order import ngram_order
from . import files, loading, manifest, renaming, training
from .files import npy
from .plan import Plan
from .renaming import Rename
from .state import State


def save_weights(
    model: Any, path: str | os.PathLike[str], *, optimizer: Any = None, step: int | None = None
) -> None:
    """Write a Thinc model's or a spaCy pipeline's weights, in the format that the suffix names.

    With `optimizer`, its state, pending gradients and the random generators' state go in too.
    `step` is how often its `step_schedules()` has been called, and is required for a schedule.
    """
    path = Path(path)
    writer, state = files.writer_for(path), State(model)
    if step is not None and not (isinstance(step, numbers.Integral) and step >= 0):
        raise ValueError(f"step must be a whole number of at least 0, not {step!r}")
    if path.is_dir() and not npy.holds_only_saved_weights(path):
        raise FileExistsError(f"{path} holds other files than saved weights, so it is left alone")
    arrays = {name: array for name, array in state.arrays().items() if array is not None}
    state.refuse_empty_transformers()
    if state.parameters and not arrays:
        raise ValueError("the model has no weights yet: initialize it first")
    fields = {**state.describe(), "step": None if step is None else int(step), "optimizer": None}
    if optimizer is not None:
        moments, fields["optimizer"] = training.capture(state, optimizer, step)
        arrays.update(moments)
    # CuPy's arrays come to the host through `get`.
    arrays = {n: a if isinstance(a, numpy.ndarray) else a.get() for n, a in arrays.items()}
    becomes_a_folder = writer is npy and npy.makes_a_folder(path, arrays)
    if becomes_a_folder and path.is_file() and not npy.is_one_saved_array(path):
        raise FileExistsError(
            f"{path} is not an earlier save, and these weights would put a folder in "
            "its place, so it is left alone. Name a new path, or use a suffix such as .safetensors."
        )
    text = manifest.dumps(arrays, fields)
    with replacing(path, lambda draft: _check_whole(draft, writer, arrays, text)) as draft:
        writer.write(draft, files.Contents(arrays, {manifest.KEY: text}))


def _check_whole(draft: Path, file_format: Any, arrays: dict[str, Any], manifest_text: str) -> None:
    has_the_arrays, metadata = files.read_back(draft, file_format, arrays)
    if not has_the_arrays or metadata.get(manifest.KEY) != manifest_text:
        raise ValueError("an array or the manifest is missing, or is not as it was written")


def load_weights(
    model: Any,
    path: str | os.PathLike[str],
    *,
    optimizer: Any = None,
    strict: bool = True,
    rename: Rename = None,
) -> list[str]:
    """Restore weights into a model that was built by the same code.

    Everything is checked first. One ValueError lists every problem, and then nothing has changed.
    With `strict=False`, missing and unexpected names are returned instead. `rename`, a mapping or
    a function, turns the file's names into the model's; None drops an array.
    """
    path, state, plan = Path(path), State(model), Plan()
    contents, saved, plan.errors = _read(path)
    arrays = contents.arrays
    stored = (name for name in (*arrays, *contents.refused) if name not in contents.incidental)
    names = [name for name in stored if not (saved and name.startswith(training.PREFIX))]
    sources = renaming.renamed(names, rename, plan)
    if saved:
        loading.plan_layers(state, saved, names, sources, plan)
    else:
        unfilled = state.arrays().keys() - sources.keys()
        sources |= renaming.wanted(contents.incidental, rename, unfilled)
    loading.plan_arrays(state, contents, sources, saved, plan)
    if optimizer is not None:
        training.plan_restore(state, optimizer, arrays, saved, sources, plan)
    plan.unmatched.sort()
    if plan.errors or (strict and plan.unmatched):
        raise _listing(f"cannot load {path}, so nothing was changed", plan.errors + plan.unmatched)
    if not saved:
        loading.warn_of_lost_seeds(state, sources)
    plan.commit()
    ngram_order.reconsider(model)
    return plan.unmatched


def read_weights(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The numeric arrays in a file, whoever wrote it, by name and in this host's byte order.

    If any cannot be returned, a ValueError names each such array and the cause.
    """
    contents, _, damage = _read(Path(path))
    if damage or contents.refused:
        problems = [*damage, *map(contents.why_refused, contents.refused)]
        is_order = any(isinstance(each, ByteOrderError) for each in contents.refused.values())
        raise _listing(f"cannot read {path}", problems, ByteOrderError if is_order else ValueError)
    return contents.arrays


def _read(path: Path) -> tuple[files.Contents, manifest.Manifest | None, list[str]]:
    contents = files.read(path)
    try:
        saved = manifest.find(contents.metadata)
    except ValueError as error:
        raise _listing(f"cannot read {path}", [str(error)]) from None
    arrays = contents.arrays
    for name in arrays:  # Each stored array is let go as soon as it is converted.
        arrays[name] = numpy.require(to_native(arrays[name]), requirements=["C", "A", "W"])
    if not (arrays or saved or contents.refused):
        raise ValueError(f"{path} holds no numeric arrays in a form that can be read")
    return contents, saved, manifest.damage(saved, contents.weights()) if saved else []


def _listing(title: str, problems: list[str], kind: type[ValueError] = ValueError) -> ValueError:
    return kind(title + ":" + "".join(f"\n  {problem}" for problem in problems))
