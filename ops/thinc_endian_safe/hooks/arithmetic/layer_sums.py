"""Thinc's layers and losses sum with NumPy directly, which rounds differently on s390x."""

import sys
from importlib import import_module

from ...patching.patches import Patch
from .reductions import reroute


def patches() -> list[Patch]:
    import_module("thinc.layers")
    # LayerNorm has a hook of its own.
    names = {name for name in list(sys.modules) if name.startswith("thinc.layers.")}
    names = names - {"thinc.layers.layernorm"} | {"thinc.loss"}
    return [patch for name in sorted(names) for patch in reroute(import_module(name))]
