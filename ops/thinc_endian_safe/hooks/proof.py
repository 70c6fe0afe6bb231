"""Decides by behaviour whether a part of a hook runs, when its operation is first called.

Nothing is locked. Threads that meet an unproved part each prove it, and reach the same verdict.
"""

import warnings
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy

from .. import settings
from ..backend import samples
from ..byteorder import IS_BIG_ENDIAN
from ..errors import ByteOrderError
from ..patching import trials
from ..patching.patches import Wrapper
from . import model_ids
from .hook import BYTE_ORDER, SPEED, CannotAsk, Hook, Part


class Verdict(NamedTuple):
    state: Literal["on", "stood down", "changed", "failed"]
    reason: str = ""


ON = Verdict("on")
REMEDY = "Upgrade thinc-endian-safe, or go back to versions that pass `endian-safe check`."


class Proof:
    def __init__(self, hook: Hook, part: Part) -> None:
        self.hook, self.part = hook, part
        self.unpatched = ""  # Why a patch could not go in.
        self._verdict: Verdict | None = None
        self._has_warned = False

    @property
    def has_held(self) -> bool:
        return self._verdict is not None and self._verdict.state in ("on", "stood down")

    def gate(self, wrapper: Wrapper) -> Wrapper:
        name = self.hook.name

        def gated(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            trial = trials.current.get()
            if name in trial:
                return original(*args, **kwargs)
            if self._verdict is ON or self in trial or (verdict := self.verdict()) is ON:
                return wrapper(original, *args, **kwargs)
            if verdict.state == "stood down":
                # The hook's other parts must not mend a second time what this one calls.
                with trials.trying(name):
                    return original(*args, **kwargs)
            if self.hook.group == BYTE_ORDER and IS_BIG_ENDIAN:
                self._verdict = None  # The cause may pass, such as a lack of memory.
                raise ByteOrderError(
                    f"thinc-endian-safe refuses what it cannot make right on this big-endian host: "
                    f"{verdict.reason}. {REMEDY} Or accept the risk with "
                    f"{settings.SKIP}={','.join(sorted({name, *settings.skipped_hooks()}))}."
                )
            self.warn(verdict.reason)
            return original(*args, **kwargs)

        return gated

    def verdict(self) -> Verdict:
        if (verdict := self._verdict) is None:
            with model_ids.left_alone(), numpy.errstate(all="ignore"):
                verdict = self._verdict = self._judge()
        return verdict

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
        part = self.part
        try:
            if self.hook.group == BYTE_ORDER and part.known_answer:
                if not self._wrong_answer(self.hook.name):
                    return Verdict("stood down", part.operation)
                if problem := self._wrong_answer(self):
                    causes = "; ".join(filter(None, [problem, self.unpatched]))
                    reason = f"{part.operation} is wrong with and without the hook ({causes})"
                    return Verdict("failed", reason)
                return ON
        except CannotAsk:
            return Verdict("failed", self.unpatched) if self.unpatched else ON
        if self.unpatched:
            return Verdict("failed", self.unpatched)
        if part.known_answer and (problem := self._wrong_answer(self)):
            return Verdict("failed", f"{part.operation} does not work ({problem})")
        if part.sample and (problem := self._disagreement(part.sample)):
            return Verdict("changed", f"upstream has changed {part.operation} ({problem})")
        return ON

    def _wrong_answer(self, trial: object) -> str:
        assert self.part.known_answer
        with trials.trying(trial):
            return trials.fault_of(self.part.known_answer, "it does not give its known answer")

    def _disagreement(self, sample: Callable[[], Any]) -> str:
        def agree() -> bool:
            with trials.trying(self.hook.name):
                theirs = sample()
            with trials.trying(self):
                ours = sample()
            return samples.agree(theirs, ours, 0 if self.hook.group == SPEED else samples.TOLERANCE)

        return trials.fault_of(agree, "it computes something else")
