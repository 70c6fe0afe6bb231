"""For "cpu", Thinc prefers the last backend in its registry that is named "bigendian"."""

from collections.abc import Callable
from typing import Any

from ... import backend, settings
from ...patching.functions import redirect
from ...patching.patches import Gate, Patch, SetEntry, catalogue_entry, wrap
from ..hook import Part

_KEY = "EndianSafeDefault"


class _Default:
    name = "bigendian"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return backend.EndianSafeOps(*args, **kwargs)


def _ours_last(original: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    # thinc-bigendian-ops has the same name, and may register after us.
    return dict(sorted(original().items(), key=lambda entry: entry[0] == _KEY))


def _register(config: Any, gate: Gate) -> Patch:
    return SetEntry(*catalogue_entry(config.registry.ops, _KEY), _Default())


def _is_selected(module: Any) -> bool:
    return type(module.get_ops("cpu")) is backend.EndianSafeOps


SUMMARY = "the backend is Thinc's default for the CPU"
PARTS = [
    Part("thinc.config", [_register, wrap("registry.ops.get_all", _ours_last)]),
    Part("thinc.backends", [redirect("get_ops")], "selecting the backend", _is_selected),
]
is_needed = settings.backend_selected
