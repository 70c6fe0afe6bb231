"""What a command and its workers tell each other. Importing it loads neither Thinc nor spaCy."""

import hashlib
import json
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from .record.coverage import Counts, Repertoire
from .record.recordfile import VERSION, Frame
from .report.keys import Worker

Result = TypeVar("Result")

# How the names of files of code begin. A package's lie one folder above its data.
IN_PACKAGE, BY_OPTION = "../", "--code "
PACKAGES_LOADER = f"{IN_PACKAGE}__init__.py"


@dataclass(frozen=True)
class Job:
    pipeline: str
    code: tuple[Path, ...] = ()
    redact: bool = False
    extensions: tuple[str, ...] = ()
    format: int = VERSION
    blocks: tuple[str, ...] | None = None  # The record's, when one is being verified.
    is_in_order: bool = False  # Whether one worker sees all the texts, and so may keep state.
    id: uuid.UUID = field(default_factory=uuid.uuid4)

    def for_record(self, header: Frame) -> "Job":
        """The job of verifying it."""
        blocks, extensions = (tuple(header.get(key, ())) for key in ("blocks", "extensions"))
        return replace(self, format=header["version"], blocks=blocks, extensions=extensions)

    def for_twin(self) -> "Job":
        return replace(self, is_in_order=False)

    @property
    def is_recording(self) -> bool:
        return self.blocks is None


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
    disabled: list[str]
    parsers: list[str]
    labels: set[str]  # All that its components declare.
    repertoire: Repertoire


@dataclass
class Answer(Generic[Result]):
    result: Result
    worker: Worker
    # Workers that share a job must be equal in each of these.
    setting: dict[str, str]
    counts: Counts
    opaque_types: set[str]


def digest_of(named: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(named, sort_keys=True).encode()).hexdigest()
