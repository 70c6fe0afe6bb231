"""Calls back when one of the libraries that we patch has finished importing."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Spares every start of Python the import of `typing`.
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

PACKAGES = ("srsly", "thinc", "spacy")


class _Watcher:
    """A meta path finder that finds nothing itself, but wraps the loader that others find."""

    def __init__(self) -> None:
        self.callback: Callable[[], None] | None = None
        self.executed: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in PACKAGES or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        _watcher.executed.discard(module.__name__)
        self._loader.exec_module(module)
        _watcher.executed.add(module.__name__)
        if _watcher.callback is not None:
            _watcher.callback()


_watcher = _Watcher()


def watch(callback: Callable[[], None]) -> None:
    """Call `callback`, in place of any earlier one, after each of PACKAGES is imported."""
    _watcher.callback = callback
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)


def stop() -> None:
    _watcher.callback = None
    if _watcher in sys.meta_path:
        sys.meta_path.remove(_watcher)


def is_imported(package: str) -> bool:
    """Whether the package's own code has run to its end."""
    module = sys.modules.get(package)
    if module is None:
        return False
    return package in _watcher.executed or not getattr(module.__spec__, "_initializing", False)
