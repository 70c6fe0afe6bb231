"""For "cpu", Thinc prefers the last backend in its registry that is named "bigendian"."""

from collections.abc import Callable
from typing import Any

from thinc.config import registry

from ... import backend
from ...patching.patches import Patch, register, wrap

_KEY = "EndianSafeDefault"


class _Default:
    name = "bigendian"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return backend.EndianSafeOps(*args, **kwargs)


def _ours_last(original: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    # thinc-bigendian-ops has the same name, and may register after us.
    return dict(sorted(original().items(), key=lambda entry: entry[0] == _KEY))


def patches() -> list[Patch]:
    return [register(registry.ops, _KEY, _Default()), wrap(registry.ops, "get_all", _ours_last)]
