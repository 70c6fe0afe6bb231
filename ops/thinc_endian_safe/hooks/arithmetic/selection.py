"""For "cpu", Thinc prefers the last backend in its registry that is named "bigendian"."""

from collections.abc import Callable
from typing import Any

from ... import backend, settings
from ...patching.patches import Patch, SetEntry, catalogue_entry, wrap
from ..hook import ARITHMETIC, Hook, Part

_KEY = "EndianSafeDefault"


class _Default:
    name = "bigendian"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return backend.EndianSafeOps(*args, **kwargs)


def _ours_last(original: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    # thinc-bigendian-ops has the same name, and may register after us.
    return dict(sorted(original().items(), key=lambda entry: entry[0] == _KEY))


def _patches(config: Any) -> list[Patch]:
    ops = config.registry.ops
    return [SetEntry(*catalogue_entry(ops, _KEY), _Default()), wrap(ops, "get_all", _ours_last)]


HOOK = Hook(
    "selection",
    ARITHMETIC,
    "the backend is Thinc's default for the CPU",
    [Part("thinc.config", _patches, {"thinc/backends/__init__.py": "get_ops"})],
    needed=settings.backend_selected,
)
