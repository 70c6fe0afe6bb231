"""Stops models from being built on a big-endian host that lacks a byte-order hook.

Wrong answers would follow, and a warning at import is too easy to miss.
"""

import sys
from collections.abc import Callable
from typing import Any

from .. import settings
from ..errors import ByteOrderError
from ..patching.patches import Patch, wrap
from .pickling import set_state

IS_NEEDED_HERE = sys.byteorder == "big"
MODULE = "thinc.model"


def patches(module: Any, missing_hooks: Callable[[], dict[str, str]]) -> list[Patch]:
    """`missing_hooks` gives the cause for each, by name."""

    def refuse(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        skipped = settings.skipped_hooks()
        if missing := {name: why for name, why in missing_hooks().items() if name not in skipped}:
            causes = "; ".join(f"{name!r} ({why})" for name, why in missing.items())
            raise ByteOrderError(
                f"thinc-endian-safe could not install these byte-order hooks: {causes}. Answers "
                "on this big-endian host could be wrong, so no model is built. Install versions "
                "of spaCy and Thinc that it supports, or accept the risk with "
                f"{settings.SKIP}={','.join(sorted({*missing, *skipped}))}."
            )
        return original(*args, **kwargs)

    return [
        wrap(module.Model, "__init__", refuse),
        wrap(module.Model, "__setstate__", refuse, default=set_state),
    ]
