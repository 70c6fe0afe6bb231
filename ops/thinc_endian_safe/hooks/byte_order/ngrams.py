"""NumpyOps.ngrams hashes the keys' raw memory, so each byte order gets other features."""

from collections.abc import Callable
from typing import Any

from thinc.backends import NumpyOps

from ... import _kernels
from ...patching.patches import Patch, wrap


def _ngrams(original: Callable[..., Any], ops: Any, n: int, keys: Any) -> Any:
    return _kernels.ngrams(n, keys)


def patches() -> list[Patch]:
    return [wrap(NumpyOps, "ngrams", _ngrams)]
