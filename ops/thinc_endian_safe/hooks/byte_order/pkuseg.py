"""The Chinese segmenter's weights keep the order of their file, which its compiled code refuses."""

import sys
from collections.abc import Callable
from typing import Any

import numpy

from ...byteorder import to_little, to_native
from ...patching.functions import Overlay, Redirect, copy_function, defined_in
from ...patching.patches import Patch
from ..hook import BYTE_ORDER, Hook, Part
from .pickled_arrays import state_patches


def _load(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    model = original(*args, **kwargs)
    model.w = to_native(model.w)
    return model


def _save_little(path: str, **arrays: Any) -> None:
    numpy.savez(path, **{name: to_little(array) for name, array in arrays.items()})


def _save(original: Any, *args: Any, **kwargs: Any) -> Any:
    return copy_function(original, np=Overlay(numpy, savez=_save_little))(*args, **kwargs)


def _patches(module: Any) -> list[Patch]:
    return [
        Redirect(defined_in(module, "Model.load"), _load),
        Redirect(defined_in(module, "Model.save"), _save),
        *state_patches(module.Model),
    ]


HOOK = Hook(
    "pkuseg",
    BYTE_ORDER,
    "the Chinese segmenter's weights cross",
    [
        Part(f"spacy_pkuseg.{name}", _patches, {f"spacy_pkuseg/{path}": "Model.load Model.save"})
        for name, path in (("model", "model.py"), ("postag.model", "postag/model.py"))
    ],
    needed=lambda: "spacy_pkuseg" in sys.modules,
)
