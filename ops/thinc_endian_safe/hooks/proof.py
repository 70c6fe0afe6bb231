"""Decides by behaviour whether a part of a hook runs.

Nothing is locked, and a verdict is kept in one assignment. So threads that meet an unproved part
each prove it, and a proof that is cut short leaves no trace.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import numpy

from .. import settings
from ..backend import samples, sums
from ..byteorder import IS_BIG_ENDIAN, map_arrays, to_little
from ..errors import ByteOrderError
from ..formats.docbin import MixedOrderError
from ..patching import attempts, import_watch
from ..patching.patches import Original, Patch, Wrapper
from .arithmetic import model_ids
from .hook import BYTE_ORDER, SPEED, Hook, Part, Reader

Outcome = Literal["on", "stood down", "changed", "failed"]


class Verdict(NamedTuple):
    state: Outcome
    reason: str = ""
    shortage: Exception | None = None  # Such a verdict is not kept.


ON = Verdict("on")
REMEDY = "Upgrade thinc-endian-safe, or go back to versions that pass `endian-safe check`."

unproved: dict["Proof", None] = {}  # Of the parts that are in.


def prove_all() -> None:
    for proof in list(unproved):
        if proof.is_due and not (verdict := proof.verdict()).shortage:
            if verdict.state in ("changed", "failed") and not (proof.has_gate and proof.patches):
                if proof.hook.group == BYTE_ORDER:  # No patch is left to refuse its operation.
                    proof.refuse_on_a_big_endian_host(verdict)
                proof.warn(verdict.reason)
            unproved.pop(proof, None)


class Proof:
    def __init__(self, hook: Hook, part: Part) -> None:
        self.hook, self.part = hook, part
        self.patches: list[Patch] = []
        self.unpatched = ""  # Why a patch could not go in.
        self.has_gate = self._has_warned = False
        self._verdict: Verdict | None = None
        self._assumptions = 0

    @property
    def is_due(self) -> bool:
        """A proof needs the rest of its library, which may still be importing."""
        packages = accumulate(self.part.module.split("."), "{}.{}".format)
        return all(map(import_watch.is_imported, packages))

    @property
    def has_held(self) -> bool:
        return self._verdict is not None and self._verdict.state in ("on", "stood down")

    def gate(self, wrapper: Wrapper) -> Wrapper:
        name, self.has_gate = self.hook.name, True

        def gated(original: Original, /, *args: Any, **kwargs: Any) -> Any:
            attempt = attempts.current.get()
            if name in attempt:
                if not _proofs_in(attempt):  # A part that has stood down is calling.
                    self._refuse_big_endian_data(ON, wrapper, args, kwargs)
                return original(*args, **kwargs)
            if (
                self._verdict is ON
                or self._is_assumed(attempt)
                or (verdict := self.verdict()) is ON
            ):
                return wrapper(original, *args, **kwargs)
            if verdict.shortage and self.hook.decides_answers:
                raise verdict.shortage
            if self.hook.group == BYTE_ORDER:
                self.refuse_on_a_big_endian_host(verdict)
                self._refuse_big_endian_data(verdict, wrapper, args, kwargs)
            if verdict.state == "stood down":
                # The hook's other parts must not mend a second time what this one calls.
                return attempts.trying(name, original, *args, **kwargs)
            self.warn(verdict.reason)
            return original(*args, **kwargs)

        return gated

    def verdict(self) -> Verdict:
        if self._verdict is not None:
            return self._verdict
        # A hook that the caller does without is no part of the evidence.
        unfinished = _proofs_in(attempts.current.get())
        assumptions = sum(each._assumptions for each in unfinished)
        try:
            verdict: Verdict = model_ids.uncounted(
                attempts.with_value, attempts.current, unfinished | {self}, self._judge
            )
        except Exception as error:
            if not attempts.is_shortage(error):
                raise
            reason = f"{self.part.operation} could not be tried ({attempts.described(error)})"
            return Verdict("failed", reason, error)
        if assumptions == sum(each._assumptions for each in unfinished):
            self._verdict = verdict
        return verdict

    def _is_assumed(self, attempt: frozenset[object]) -> bool:
        """A part is on inside its own proof. No other verdict that rests on this is kept."""
        self._assumptions += self in attempt
        return self in attempt

    def refuse_on_a_big_endian_host(self, verdict: Verdict) -> None:
        if IS_BIG_ENDIAN and verdict.state != "stood down":
            skipped = ",".join(sorted({self.hook.name, *settings.skipped_hooks()}))
            raise ByteOrderError(
                f"thinc-endian-safe refuses what it cannot make right on this big-endian host: "
                f"{verdict.reason}. {REMEDY} Or accept the risk with {settings.SKIP}={skipped}."
            )

    def _refuse_big_endian_data(
        self, verdict: Verdict, wrapper: Wrapper, args: Any, kwargs: Any
    ) -> None:
        if isinstance(wrapper, Reader):
            try:
                is_big = wrapper.is_big(*args, **kwargs)
            except ValueError as error:  # A form that we do not know is upstream's to judge.
                is_big = isinstance(error, MixedOrderError)
        else:  # A part that has stood down has shown that upstream reads an array's tag.
            given = args, kwargs
            is_big = verdict.state == "failed" and map_arrays(given, to_little) is not given
        if is_big:
            raise ByteOrderError(
                f"this data is big-endian, and upstream now does {self.part.operation} without "
                "thinc-endian-safe, so it would be misread. Run `endian-safe convert` on its file."
            )

    def warn(self, reason: str) -> None:
        if self.hook.decides_answers and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"thinc-endian-safe does without its {self.hook.name!r} hook: {reason}. Results "
                f"may differ between hosts. {REMEDY}",
                RuntimeWarning,
                stacklevel=2,
            )

    def _judge(self) -> Verdict:
        attempts.need_frames(100)
        part = self.part
        known_answer, sample = (partial(self._run, it) for it in (part.known_answer, part.sample))
        is_asked = part.known_answer and part.can_ask()
        is_mend = is_asked and self.hook.group == BYTE_ORDER
        if self.unpatched and not is_mend:
            return Verdict("failed", self.unpatched)
        if is_mend and self._is_right_alone(known_answer):
            return Verdict("stood down", part.operation)
        if is_asked and (fault := _fault_of(known_answer, "it does not give its known answer")):
            trouble = "is wrong with and without the hook" if is_mend else "does not work"
            causes = "; ".join(filter(None, [fault, self.unpatched]))
            return Verdict("failed", f"{part.operation} {trouble} ({causes})")
        fault = ""
        if part.sample and self.has_gate:
            fault = _fault_of(partial(self._agrees, sample), "it computes something else")
        if part.rerouted and not fault:
            fault = _fault_of(partial(self._is_rerouted, sample), "it computes out of reach")
        reason = f"upstream has changed {part.operation} ({fault})"
        return Verdict("changed", reason) if fault else ON

    def _run(self, proof: Any) -> Any:
        name = self.part.module  # A program may have taken it out of `sys.modules`.
        return proof(sys.modules.get(name) or import_module(name))

    def _is_right_alone(self, known_answer: Callable[[], bool]) -> bool:
        def alone() -> bool:
            try:
                return attempts.trying(self.hook.name, known_answer)
            except MemoryError:  # It has misread a count.
                return False

        return not _fault_of(alone, "it is wrong")

    def _agrees(self, sample: Callable[[], Any]) -> bool:
        tolerance = 0 if self.hook.group == SPEED else samples.TOLERANCE
        return samples.agree(attempts.trying(self.hook.name, sample), sample(), tolerance)

    def _is_rerouted(self, sample: Callable[[], Any]) -> bool:
        attempts.with_value(sums.tally, tally := Counter[str](), sample)
        return tally >= Counter(self.part.rerouted.split())


def _proofs_in(attempt: frozenset[object]) -> frozenset[Proof]:
    return frozenset(each for each in attempt if isinstance(each, Proof))


def _fault_of(is_right: Callable[[], bool], if_wrong: str) -> str:
    with numpy.errstate(all="ignore"):
        return attempts.fault_of(is_right, if_wrong)
