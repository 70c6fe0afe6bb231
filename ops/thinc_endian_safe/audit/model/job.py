"""What a command and its workers tell each other."""

import hashlib
import json
import uuid
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from . import Frame
from .keys import ObservingHost

FORMAT = 3  # Of the records that we write.
# How the names of files of code begin. A package's lie one folder above its data.
IN_PACKAGE, BY_OPTION = "../", "--code "
PACKAGES_LOADER = f"{IN_PACKAGE}__init__.py"


@dataclass(frozen=True)
class Job:
    pipeline: str
    code: tuple[Path, ...] = ()
    redact: bool = False
    extensions: tuple[str, ...] = ()
    workers: int = 1
    scheduler: str | None = None
    sample: int = 0
    digests: bool = False
    format: int = FORMAT
    blocks: tuple[str, ...] | None = None  # The record's, when one is being verified.
    wants_reference: bool = False
    taps_layers: bool = True
    id: uuid.UUID = field(default_factory=uuid.uuid4)

    def for_record(self, header: Frame) -> "Job":
        """The job of verifying it."""
        blocks, extensions = (tuple(header.get(key, ())) for key in ("blocks", "extensions"))
        return replace(self, format=header["version"], blocks=blocks, extensions=extensions)

    @property
    def is_in_order(self) -> bool:
        """Whether one worker sees all the texts, and so may keep state."""
        return self.workers == 1 and not self.scheduler


class Rules(NamedTuple):
    tolerance: float = 0.0  # 0 asks for identical bits.
    ignored: tuple[str, ...] = ()  # As they were typed.
    same_files: bool = False
    machine: str | None = None
    unstable: frozenset[str] = frozenset()  # The subjects that vary on the recording host.


class Description(NamedTuple):
    """A pipeline, as one worker has loaded it."""

    name: str
    version: str
    files: dict[str, str]
    code: dict[str, str]  # The digest of each file that comes with it, or that --code names.
    has_custom_code: bool
    parameters: dict[str, dict[str, str]]
    layers: dict[str, tuple[str, dict[str, str]]]  # By path, its name and its parameters' dtypes.
    thinc_layers: list[str]  # The paths that are not steps inside a transformer.
    blocks: list[str]
    runs: int
    extensions: list[str]
    other_getters: list[str]
    other_defaults: list[str]
    components: list[str]
    disabled: list[str]
    parsers: list[str]
    declared: set[str]  # Its labels and extensions, before it has seen a text.
    labels: list[tuple[str, str]]  # By kind, those that coverage counts.
    rules: dict[str, list[str]]


@dataclass
class Counts:
    """What some texts have brought up."""

    documents: int = 0
    tokens: int = 0
    labels: Counter[tuple[str, str]] = field(default_factory=Counter)  # By kind and label.
    components: set[str] = field(default_factory=set)  # Those that changed a document.
    rules: set[tuple[str, str]] = field(default_factory=set)  # By component and rule.
    opaque_types: set[str] = field(default_factory=set)  # Of values that were not compared.

    def add(self, other: "Counts") -> None:
        self.documents += other.documents
        self.tokens += other.tokens
        self.labels += other.labels
        self.components |= other.components
        self.rules |= other.rules
        self.opaque_types |= other.opaque_types


class Answer(NamedTuple):
    result: Any
    host: ObservingHost
    setting: dict[str, str]  # Workers that share a job must be equal in each of these.
    counts: Counts


def digest_of(named: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(named, sort_keys=True).encode()).hexdigest()
