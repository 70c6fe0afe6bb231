"""Installs, lists and removes the hooks. If any part of a hook fails, all of it comes out."""

import contextlib
import sys
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Literal, NamedTuple

from .. import settings
from ..patching import guards, import_watch
from ..patching.patches import Patch
from . import PATCHED_PACKAGES, refusal
from .hook import BYTE_ORDER, SPEED, Hook, Part, StepAside
from .registry import HOOKS

State = Literal[
    "on", "off", "skipped", "not needed", "waiting", "changed", "stepped aside", "failed"
]


class Status(NamedTuple):
    hook: Hook
    state: State
    reason: str
    upstream_changes: list[str]


@dataclass
class _Progress:
    applied: dict[str, list[Patch]] = field(default_factory=dict)  # By the module that is patched.
    changes: list[str] = field(default_factory=list)
    failure: str = ""


_MODULES = {part.module for hook in HOOKS for part in hook.parts} | {*PATCHED_PACKAGES}
_HELPS_TO_IMPORT = [(hook, part) for hook in HOOKS for part in hook.parts if part.while_importing]

# Nothing is imported under this lock: a thread that is importing may be waiting for it.
_lock = threading.RLock()
_progress: dict[str, _Progress] = {}  # By hook. Empty while the hooks are off.
_refusals: list[Patch] = []


def install() -> None:
    unknown = settings.skipped_hooks() - {hook.name for hook in HOOKS}
    if unknown:
        raise ValueError(
            f"{settings.SKIP} names no hook: {', '.join(sorted(unknown))}. "
            f"The hooks are {', '.join(hook.name for hook in HOOKS)}."
        )
    with _lock:
        for hook in HOOKS:
            _progress.setdefault(hook.name, _Progress())
        import_watch.watch(_MODULES.__contains__, _on_import, _run_module)
    _apply_those_ready()


def uninstall() -> None:
    with _lock:
        import_watch.stop()
        _revert(_refusals)
        while _progress:
            _remove(_progress.popitem()[1])


def is_installed() -> bool:
    return bool(_progress)


def status() -> list[Status]:
    with _lock:
        return [_status(hook, _progress.get(hook.name)) for hook in HOOKS]


def _status(hook: Hook, progress: _Progress | None) -> Status:
    if progress is None:
        return Status(hook, "off", "", [])
    state: State
    if progress.failure:
        state = "stepped aside" if hook.group == SPEED else "failed"
    elif progress.applied:
        state = "changed" if progress.changes else "on"
    elif hook.name in settings.skipped_hooks():
        state = "skipped"
    else:
        state = "waiting" if hook.needed() else "not needed"
    reason = progress.failure or (_describe(progress.changes) if progress.changes else "")
    return Status(hook, state, reason, list(progress.changes))


def _describe(changes: list[str]) -> str:
    return f"upstream has changed {', '.join(changes)}"


def _run_module(module: ModuleType, run: Callable[[], None]) -> None:
    with contextlib.ExitStack() as helps:
        for hook, part in _HELPS_TO_IMPORT:
            is_wanted = hook.name not in settings.skipped_hooks()
            if is_wanted and part.while_importing and part.module == module.__name__:
                helps.enter_context(part.while_importing(module))
        run()


def _on_import(module: str) -> None:
    with _lock:  # A module that is reloaded has new functions and classes to patch.
        for progress in _progress.values():
            _revert(progress.applied.pop(module, []))
    _apply_those_ready()


def _apply_those_ready() -> None:
    skipped = settings.skipped_hooks()
    # Warnings come last, since a filter may turn the first of them into an exception.
    problems = [
        (hook, problem)
        for hook in HOOKS
        if hook.name not in skipped and hook.needed()
        for part in hook.parts
        if part.module in sys.modules and _is_due(hook, part) and (problem := _apply(hook, part))
    ]
    _refuse_models_if_unsafe()
    for hook, problem in problems:
        if hook.group != SPEED:
            _warn(hook, problem)


def _is_due(hook: Hook, part: Part) -> bool:
    # Under the lock, so that no thread goes on to use a module that another is still patching.
    with _lock:
        progress = _progress.get(hook.name)
        return (
            progress is not None
            and not progress.failure
            and part.module not in progress.applied
            and import_watch.is_imported(part.module)
        )


def _apply(hook: Hook, part: Part) -> _Progress | None:
    """Returns the hook's progress if there is something to warn of."""
    changes = guards.changed(part.relies_on)
    with _lock:
        if not _is_due(hook, part):
            return None
        progress = _progress[hook.name]
        progress.changes += [change for change in changes if change not in progress.changes]
        done = progress.applied[part.module] = []
        try:
            if changes and hook.group == SPEED:
                raise StepAside(_describe(changes))
            for patch in part.patches(sys.modules[part.module]):
                patch.apply()
                done.append(patch)
        except Exception as error:  # Upstream can have changed in any way.
            _remove(progress)
            is_choice = isinstance(error, StepAside)
            progress.failure = str(error) if is_choice else f"{type(error).__name__}: {error}"
        return progress if changes or progress.failure else None


def _warn(hook: Hook, progress: _Progress) -> None:
    if not progress.failure:
        guards.warn_once(f"{hook.name!r} hook", progress.changes)
        return
    warnings.warn(
        f"thinc-endian-safe could not install its {hook.name!r} hook ({hook.summary}): "
        f"{progress.failure}. Results may be wrong across byte orders. Run `endian-safe check`.",
        RuntimeWarning,
        stacklevel=2,
    )


def _missing_byte_order_hooks() -> dict[str, str]:
    return {
        each.hook.name: each.reason
        for each in status()
        if each.state == "failed" and each.hook.group == BYTE_ORDER
    }


def _refuse_models_if_unsafe() -> None:
    with _lock:
        if (
            refusal.IS_NEEDED_HERE
            and not _refusals
            and any(progress.failure for progress in _progress.values())
            and import_watch.is_imported(refusal.MODULE)
        ):
            for patch in refusal.patches(sys.modules[refusal.MODULE], _missing_byte_order_hooks):
                patch.apply()
                _refusals.append(patch)


def _remove(progress: _Progress) -> None:
    while progress.applied:
        _revert(progress.applied.popitem()[1])


def _revert(patches: list[Patch]) -> None:
    while patches:
        patches.pop().revert()
