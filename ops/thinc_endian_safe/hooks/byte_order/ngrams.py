"""NumpyOps.ngrams hashes the keys' raw memory, so it is given the memory that x86 has."""

from collections.abc import Callable
from typing import Any

import numpy

from ...patching.patches import wrap
from ..hook import BYTE_ORDER, Hook, Part


def _ngrams(original: Callable[..., Any], ops: Any, n: int, keys: Any) -> Any:
    return original(ops, n, numpy.ascontiguousarray(keys, "<u8").view("u8"))


HOOK = Hook(
    "ngrams",
    BYTE_ORDER,
    "n-grams hash as on x86",
    [
        Part(
            "thinc.backends",
            lambda backends: [wrap(backends.NumpyOps, "ngrams", _ngrams)],
            {"thinc/backends/numpy_ops.pyx": "NumpyOps.ngrams"},
        )
    ],
)
