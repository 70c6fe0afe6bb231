"""Installs, lists and removes the hooks."""

import contextlib
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Literal, NamedTuple

from .. import settings
from ..patching import import_watch
from ..patching.patches import Patch
from ..patching.trials import described
from . import PATCHED_PACKAGES
from .hook import BYTE_ORDER, Hook, Part, StepAside
from .proof import Proof
from .registry import HOOKS

State = Literal[
    "on",
    "off",
    "skipped",
    "not needed",
    "waiting",
    "stood down",
    "stood down in part",
    "changed",
    "stepped aside",
    "failed",
]


class Status(NamedTuple):
    hook: Hook
    state: State
    reason: str = ""

    @property
    def is_missing(self) -> bool:
        """Whether answers depend on the hook, and it is not there for them."""
        is_out = self.state in ("off", "skipped", "changed", "failed")
        return is_out and self.hook.decides_answers and self.hook.needed()


_MODULES = {part.module for hook in HOOKS for part in hook.parts} | {*PATCHED_PACKAGES}
_HELPS_TO_IMPORT = [(hook, part) for hook in HOOKS for part in hook.parts if part.while_importing]

# Nothing is imported or proved under this lock: a thread that is importing may be waiting for it.
_lock = threading.RLock()
_is_installed = False
_applied: dict[Part, list[Patch]] = {}
_proofs: dict[Part, Proof] = {}


def install() -> None:
    global _is_installed
    unknown = settings.skipped_hooks() - {hook.name for hook in HOOKS}
    if unknown:
        raise ValueError(
            f"{settings.SKIP} names no hook: {', '.join(sorted(unknown))}. "
            f"The hooks are {', '.join(hook.name for hook in HOOKS)}."
        )
    with _lock:
        _is_installed = True
        import_watch.watch(_MODULES.__contains__, _on_import, _run_module)
    _apply_those_ready()


def uninstall(keep_proofs: bool = False) -> None:
    """`keep_proofs` is for a caller that knows that upstream stays as it is."""
    global _is_installed
    with _lock:
        _is_installed = False
        import_watch.stop()
        while _applied:
            _revert(_applied.popitem()[1])
        for part, proof in list(_proofs.items()):
            if not (keep_proofs and proof.has_held):
                del _proofs[part]


def is_installed() -> bool:
    return _is_installed


def status() -> list[Status]:
    """It proves each part that is in and has not yet been used."""
    return [_status(hook) for hook in HOOKS]


def _status(hook: Hook) -> Status:
    with _lock:
        proofs = [_proofs[part] for part in hook.parts if part in _applied]
    if not _is_installed:
        return Status(hook, "off")
    if not proofs:
        if hook.name in settings.skipped_hooks():
            return Status(hook, "skipped")
        return Status(hook, "waiting" if hook.needed() else "not needed")
    verdicts = [proof.verdict() for proof in proofs]
    for state in ("failed", "changed"):
        if reasons := dict.fromkeys(each.reason for each in verdicts if each.state == state):
            worded: State = state if hook.decides_answers else "stepped aside"
            return Status(hook, worded, "; ".join(reasons))
    if mended := [each.reason for each in verdicts if each.state == "stood down"]:
        is_whole = len(mended) == sum(proof.part.known_answer is not None for proof in proofs)
        reason = f"upstream is right alone in {', '.join(dict.fromkeys(mended))}"
        return Status(hook, "stood down" if is_whole else "stood down in part", reason)
    return Status(hook, "on")


def _run_module(module: ModuleType, run: Callable[[], None]) -> None:
    with contextlib.ExitStack() as helps:
        for hook, part in _HELPS_TO_IMPORT:
            is_wanted = hook.name not in settings.skipped_hooks()
            if is_wanted and part.while_importing and part.module == module.__name__:
                helps.enter_context(part.while_importing(module))
        run()


def _on_import(module: str) -> None:
    with _lock:  # A module that is reloaded has new functions and classes to patch and to prove.
        for part in [part for part in reversed(_proofs) if part.module == module]:
            _revert(_applied.pop(part, []))
            del _proofs[part]
    _apply_those_ready()


def _apply_those_ready() -> None:
    skipped = settings.skipped_hooks()
    # Warnings come last, since a filter may turn the first of them into an exception.
    unguarded = [
        proof
        for hook in HOOKS
        if hook.name not in skipped and hook.needed()
        for part in hook.parts
        if part.module in sys.modules and (proof := _apply(hook, part))
    ]
    for proof in unguarded:
        proof.warn(proof.unpatched)


def _apply(hook: Hook, part: Part) -> Proof | None:
    """Returns the proof of a part that has no patch left to speak for it."""
    # Under the lock, so that no thread goes on to use a module that another is still patching.
    with _lock:
        if not _is_installed or part in _applied or not import_watch.is_imported(part.module):
            return None
        proof = _proofs[part] = _proofs.get(part) or Proof(hook, part)
        done = _applied[part] = []
        for plan in part.plans:
            try:
                planned = plan(sys.modules[part.module], proof.gate)
                for patch in planned if isinstance(planned, list) else [planned]:
                    patch.apply()
                    done.append(patch)
            except Exception as error:  # Upstream can have changed in any way.
                proof.unpatched = str(error) if isinstance(error, StepAside) else described(error)
        # What is left of a byte-order part stays in, to refuse its operation if need be.
        if proof.unpatched and hook.group != BYTE_ORDER:
            _revert(done)
        return proof if proof.unpatched and not done else None


def _revert(patches: list[Patch]) -> None:
    while patches:
        patches.pop().revert()
