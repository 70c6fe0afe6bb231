"""What a report may show of all that has come from a text, a Doc or a component."""

import builtins
import contextlib
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..model import fields
from ..model.differences import Gap

REDACTED = "[redacted]"
_LABELLED = {"tag", "morph", "dep", "ent_type", "top category", "categories over 0.5"}
_WITH_FIXED_VALUES = {"pos", "head", "is_sent_start", "ent_iob"}
_PLAIN = "text whitespace norm lemma ent_kb_id ent_id tensor vector vector_norm sentiment hooks"
_OF_SPACY = {*_LABELLED, *_WITH_FIXED_VALUES, *_PLAIN.split(), "token vectors", "unusual tensor"}
# A name of any other field starts with one of these, and the rest of it may be data.
_KINDS = "user data", "spans", "span scores", "span attr", "span group", "stale spans", "cats"


class Redactor(NamedTuple):
    is_on: bool
    declared: set[str]  # Labels and extensions. A component can make any other name of a text.

    def text(self, text: str) -> str:
        return REDACTED if self.is_on else text

    def label(self, label: str) -> str:
        return label if label in self.declared else self.text(label)

    def type(self, name: str) -> str:
        return name if hasattr(builtins, name) else self.text(name)

    def place(self, place: str) -> str:
        """A file's name can be a customer's."""
        return place if re.fullmatch(r"(line|row|item|document) \d+", place) else self.text(place)

    def size(self, size: float | None) -> float | None:
        """Any number can be an amount, even in a tensor. So only its power of ten is shown."""
        if not (self.is_on and size):
            return size
        return 10.0 ** math.ceil(math.log10(size)) if size <= 1 else None

    def field(self, name: str) -> str:
        if not self.is_on or name in _OF_SPACY or name.startswith("step scores "):
            return name
        subject = fields.subject(name)
        kind, _, rest = subject.partition(" ")
        if kind in ("cats", "extension") and rest in self.declared:
            return subject
        return next((each for each in (*_KINDS, "extension") if name.startswith(each)), REDACTED)

    def gap(self, gap: Gap, field: str | None = None) -> Gap:
        """Without a field, it is a layer's, whose shapes and counts are those of tokens."""
        if not self.is_on or field in _WITH_FIXED_VALUES:
            return gap
        if field in _LABELLED and {gap.was, gap.now} <= self.declared | {""}:
            return gap
        size = self.size(gap.size)
        if field or gap.kind == "size":
            return Gap(gap.level, "size" if size else "redacted", size=size)
        return gap._replace(size=size)


@contextlib.contextmanager
def hiding_quotes(is_on: bool, source: Path) -> Iterator[None]:
    """A reader's error may quote a row, or name a file in a folder."""
    try:
        yield
    except (ValueError, OSError):
        if not is_on:
            raise
        raise ValueError(
            f"cannot read the texts in {source}. The cause may quote them, so it is shown only "
            "without --redact."
        ) from None
