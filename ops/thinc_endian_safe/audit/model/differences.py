"""What has been found, as data. Only the report puts it into words, and so only it redacts."""

import enum
from typing import Any, Literal, NamedTuple

# How far two kinds of arithmetic are expected to lie apart, and so the default tolerance.
ROUNDING = 1e-4
BLOCK, FUSED, STEPS = "block of layers", "fused path", "parser steps"  # In a layer's place.


class Level(enum.IntEnum):
    IDENTICAL = 0
    WITHIN_TOLERANCE = 1
    DIFFERENT = 2


class Gap(NamedTuple):
    level: Level = Level.IDENTICAL
    kind: str = ""  # report/details.py has a phrase for each.
    was: Any = None
    now: Any = None
    size: float | None = None  # The largest absolute difference, where floats can be subtracted.
    row: int | None = None

    @property
    def severity(self) -> tuple[Level, bool, float]:
        return self.level, self.size is None and bool(self.level), self.size or 0


class FieldGap(NamedTuple):
    field: str
    gap: Gap
    token: int | None = None
    word: str | None = None


class DocumentGap(NamedTuple):
    number: int
    place: str
    text: str
    total: int  # Only the first fields are kept.
    fields: list[FieldGap]
    relabelled: bool
    near_tie: bool


class LayerGap(NamedTuple):
    layer: str
    path: str
    dtype: str
    gap: Gap
    place: str | None = None


class Failure(NamedTuple):
    """An exception, whose type and message may quote a text."""

    stage: Literal["answering", "repeating", "reading back"]
    places: list[str]
    type: str
    message: str

    @classmethod
    def of(cls, error: BaseException, stage: Any, places: list[str]) -> "Failure":
        return cls(stage, places, type(error).__name__, str(error))


class RunError(Exception):
    """Its argument is a Failure, or the LayerGap of a fused path."""
