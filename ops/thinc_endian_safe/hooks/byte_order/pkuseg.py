"""The Chinese segmenter's weights keep the order of their file, which its compiled code refuses."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy

from ...byteorder import to_little, to_native
from ...patching.functions import Overlay, copy_function, redirect
from ...patching.patches import Original
from ..hook import Part
from ..specimens import are_little, are_native, cross_in_a_pickle, numbers
from .pickled_arrays import state_plans


def _load(original: Original, *args: Any, **kwargs: Any) -> Any:
    model = original(*args, **kwargs)
    model.w = to_native(model.w)
    return model


def _save_little(path: str, **arrays: Any) -> None:
    numpy.savez(path, **{name: to_little(array) for name, array in arrays.items()})


def _save(original: Any, *args: Any, **kwargs: Any) -> Any:
    ours = Overlay(numpy, savez=_save_little)
    return copy_function(original, np=ours, numpy=ours)(*args, **kwargs)


def _can_write() -> bool:
    """The segmenter loads only from a folder. The patches are harmless where needless."""
    try:
        return os.access(tempfile.gettempdir(), os.W_OK)
    except FileNotFoundError:
        return False


def _files_cross(module: Any) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        numpy.savez(path := Path(folder, "weights.npz"), sizes=[1, 1], w=numbers())
        (model := module.Model.load(folder)).save(folder)
        with numpy.load(path) as saved:
            return are_native(model.w) and are_little(saved["w"])


def _pickles_cross(module: Any) -> bool:
    def hold(weights: Any) -> Any:
        model = object.__new__(module.Model)  # Its constructor may draw weights.
        model.w = weights
        return model

    return cross_in_a_pickle("pkuseg", hold, lambda model: model.w)


_MODELS = "spacy_pkuseg.model", "spacy_pkuseg.postag.model"
_FILES = [redirect("Model.load", _load), redirect("Model.save", _save)]

SUMMARY = "the Chinese segmenter's weights cross"
PARTS = [
    *(Part(m, _FILES, "the segmenter's files", _files_cross, _can_write) for m in _MODELS),
    *(Part(m, state_plans("Model"), "pickling the segmenter", _pickles_cross) for m in _MODELS),
]


def is_needed() -> bool:
    return "spacy_pkuseg" in sys.modules
