"""Lists the arrays in a file, for `inspect --arrays`."""

import contextlib
from pathlib import Path
from typing import Any

import numpy

from ..formats import msgpack, npy, shims
from ..model_tree import kind_of, layers_by_path, models_of
from ..weights import files
from .finding import array_row
from .reports import ArrayRow


def in_file(path: Path, kind: str, pipelines: dict[Path, Any]) -> list[ArrayRow]:
    """`pipelines` caches, by folder, the structure that gives layers their paths."""
    if path.suffix.lower() == ".msgpack" and kind == "msgpack":
        return [array_row(name, array) for name, array in files.read(path).arrays.items()]
    if kind == "npy":
        with path.open("rb") as file:
            return [array_row(path.stem, npy.read(file, path.stat().st_size))]
    return _in_model_file(path, pipelines) if kind == "Thinc model" else []


def _in_model_file(path: Path, pipelines: dict[Path, Any]) -> list[ArrayRow]:
    message = msgpack.unpack(path.read_bytes(), "the model")
    try:
        names = [node["name"] for node in message["nodes"]]
        # The file has no tree, only the layers in breadth-first order.
        paths = _paths_in_pipeline(path, len(names), pipelines) or [
            f"node{index}.{kind_of(name)}" for index, name in enumerate(names)
        ]
        return [
            array_row(f"{layer}.{name}", array)
            for layer, parameters, saved in zip(paths, message["params"], message["shims"])
            for name, array in (parameters | _in_shims(saved)).items()
            if isinstance(array, numpy.ndarray)
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"the model is corrupt: {error!r}") from error


def _in_shims(saved: list[bytes]) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for weights in filter(None, map(shims.weights_in, saved)):
        # TorchScript, for one, is sound and yet more than a dict of tensors.
        with contextlib.suppress(ValueError):
            arrays |= shims.arrays(weights)
    return arrays


def _paths_in_pipeline(path: Path, count: int, pipelines: dict[Path, Any]) -> list[str]:
    component, folder = path.resolve().parent.name, path.resolve().parent.parent
    if folder not in pipelines:
        pipelines[folder] = _structure(folder / "config.cfg")
    model = models_of(pipelines[folder]).get(component) if pipelines[folder] else None
    nodes = list(model.walk()) if model else []
    if len(nodes) != count:
        return []
    paths = {id(node): path for path, node in layers_by_path(pipelines[folder]).items()}
    return [paths[id(node)] for node in nodes]


def _structure(config_file: Path) -> Any:
    """The pipeline as its config builds it. No weights are loaded, since some are pickles."""
    if not config_file.is_file():
        return None
    try:
        from spacy import util

        config = util.load_config(config_file)
        # Sourcing a component would load another pipeline's files.
        if any("source" in component for component in config["components"].values()):
            return None
        return util.load_model_from_config(config)
    except Exception:  # Custom code is missing, or spaCy is: the layers are numbered instead.
        return None
