"""Installs, lists and removes the hooks of `table.HOOKS`. A hook goes in whole or not at all."""

import threading
import warnings
from importlib import import_module
from typing import NamedTuple

from .. import settings
from ..patching import import_watch
from ..patching.patches import Patch
from .registry import HOOKS, Hook

_lock = threading.RLock()
_wanted = False
_applied: dict[str, list[Patch]] = {}
_failures: dict[str, str] = {}
_loading = threading.local()


class Status(NamedTuple):
    hook: Hook
    state: str  # on, off, skipped, not needed, waiting (for its package) or failed
    reason: str = ""


def install() -> None:
    global _wanted
    unknown = settings.skipped_hooks() - {hook.name for hook in HOOKS}
    if unknown:
        raise ValueError(
            f"{settings.SKIP} names no hook: {', '.join(sorted(unknown))}. "
            f"The hooks are {', '.join(hook.name for hook in HOOKS)}."
        )
    _wanted = True
    import_watch.watch(_apply_those_ready)
    _apply_those_ready()


def uninstall() -> None:
    global _wanted
    with _lock:
        _wanted = False
        import_watch.stop()
        _failures.clear()
        while _applied:
            _revert(_applied.popitem()[1])


def status() -> list[Status]:
    return [Status(hook, _state(hook), _failures.get(hook.name, "")) for hook in HOOKS]


def _state(hook: Hook) -> str:
    if hook.name in _applied:
        return "on"
    if hook.name in _failures:
        return "failed"
    if not _wanted:
        return "off"
    if hook.name in settings.skipped_hooks():
        return "skipped"
    return "waiting" if hook.needed() else "not needed"


def _next_ready() -> Hook | None:
    ready = (hook for hook in HOOKS if import_watch.is_imported(hook.package))
    return next((hook for hook in ready if _state(hook) == "waiting"), None)


def _apply_those_ready() -> None:
    # Loading a hook can finish another package's import, which calls back here.
    if getattr(_loading, "active", False):
        return
    _loading.active = True
    try:
        while hook := _next_ready():
            _apply(hook)
    finally:
        _loading.active = False


def _apply(hook: Hook) -> None:
    done: list[Patch] = []
    try:
        # Imported outside the lock: a thread that holds an import lock may be waiting for ours.
        module = import_module(f"{__package__}.{hook.group.replace(' ', '_')}.{hook.name}")
        with _lock:
            if _state(hook) == "waiting":
                for patch in module.patches():
                    patch.apply()
                    done.append(patch)
                _applied[hook.name] = done
    except (ImportError, AttributeError, KeyError, TypeError, OSError, SyntaxError) as error:
        _revert(done)
        _failures[hook.name] = f"{type(error).__name__}: {error}"
        warnings.warn(
            f"thinc-endian-safe could not install its {hook.name!r} hook ({hook.summary}) in this "
            f"version of {hook.package}: {error}. Results may be wrong across byte orders. "
            "Run `endian-safe check`.",
            RuntimeWarning,
            stacklevel=2,
        )


def _revert(patches: list[Patch]) -> None:
    for patch in reversed(patches):
        patch.revert()
