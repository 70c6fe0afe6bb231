"""Installs, lists and removes the hooks."""

import contextlib
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Literal, NamedTuple

from .. import forks, settings
from ..patching import import_watch
from ..patching.attempts import fault_of
from ..patching.patches import Patch, Plan
from . import PATCHED_PACKAGES
from .hook import BYTE_ORDER, Hook, Part, StepAside
from .proof import Outcome, Proof, unproved
from .registry import HOOKS

_Unproved = Literal["off", "skipped", "not needed", "waiting"]
State = _Unproved | Outcome | Literal["stood down in part", "stepped aside"]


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
_lock = forks.lock_that_forks_wait_for()
_is_installed = False
_proofs: dict[Part, Proof] = {}  # In the order of their patches.
_applied: set[Part] = set()  # Any other part's patches were cut short, and go in anew.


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
        for proof in reversed(list(_proofs.values())):
            _remove(proof, keep_proofs and proof.has_held)


def is_installed() -> bool:
    return _is_installed


def status() -> list[Status]:
    """It proves each part that is in and is not yet proved."""
    return [_status(hook) for hook in HOOKS]


def _status(hook: Hook) -> Status:
    with _lock:
        proofs = [_proofs[part] for part in hook.parts if part in _applied]
    proofs = [proof for proof in proofs if proof.is_due]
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
        for proof in [each for each in reversed(_proofs.values()) if each.part.module == module]:
            _remove(proof)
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
        proof = _proofs.get(part) or Proof(hook, part)
        _remove(proof)
        _proofs[part] = proof
        for plan in part.plans:
            fault = fault_of(partial(_carry_out, plan, proof, len(proof.patches)))
            proof.unpatched = fault.removeprefix(f"{StepAside.__name__}: ") or proof.unpatched
        # What is left of a byte-order part stays in, to refuse its operation if need be.
        if proof.unpatched and hook.group != BYTE_ORDER:
            _revert(proof.patches)
        unproved[proof] = None
        _applied.add(part)
        return proof if proof.unpatched and not proof.patches else None


def _carry_out(plan: Plan, proof: Proof, earlier_patches: int) -> None:
    _revert(proof.patches, earlier_patches)  # What a first try left.
    planned = plan(sys.modules[proof.part.module], proof.gate)
    for patch in planned if isinstance(planned, list) else [planned]:
        proof.patches.append(patch)
        patch.apply()


def _remove(proof: Proof, keep_verdict: bool = False) -> None:
    _applied.discard(proof.part)
    unproved.pop(proof, None)
    _revert(proof.patches)
    if not keep_verdict:
        _proofs.pop(proof.part, None)


def _revert(patches: list[Patch], keep: int = 0) -> None:
    while len(patches) > keep:
        patches[-1].revert()
        patches.pop()
