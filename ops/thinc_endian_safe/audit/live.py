"""The public `require`: a running program proves itself, and its own pipeline against a record."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..check import process

_REMEDY = "Run `endian-safe verify` for the details. Record again only on a host that you trust."


def require(
    nlp: Any = None, *, record: str | os.PathLike[str] | None = None, ignore: Iterable[str] = ()
) -> None:
    """Raise a RuntimeError unless this process, and every layer of `nlp`, gives x86's bits.

    `nlp` is a spaCy pipeline or a Thinc model. This turns nothing on, and changes no state.
    With a `record`, the pipeline also answers its texts, and must give the recorded bits. `ignore`
    names extensions and keys of user data to leave out.
    """
    if record is not None and not hasattr(nlp, "pipe_names"):
        raise TypeError("a record is verified against a spaCy pipeline: require(nlp, record=...)")
    process.require(nlp)
    if record is not None:
        names = (ignore,) if isinstance(ignore, str) else tuple(ignore)
        if problem := _difference(nlp, Path(record), names):
            process.refuse_for([f"It does not repeat the record {record}: {problem}. {_REMEDY}"])


def _difference(nlp: Any, path: Path, ignored: tuple[str, ...]) -> str:
    """The first one, with no text or value in it, since it ends up in a service's log."""
    from .comparing.judge import Rules
    from .job import Job
    from .observing.running import Runner
    from .observing.taps import Taps
    from .record import extensions, recordfile

    with path.open("rb") as file:
        reader = recordfile.Reader(file, path)
        job, rules = Job("").for_record(reader.header), Rules(ignored=ignored, redact=True)
        getters = extensions.full_names(job.extensions)
        taps, documents = Taps(nlp, job.blocks, is_shared=True), 0
        runner = Runner(
            taps, lambda texts: nlp.pipe(texts, batch_size=len(texts)), getters, job.format
        )
        try:
            for stored in reader:
                findings = runner.verify(recordfile.unpacked_batch(stored, path), rules, True)
                if problem := _worded(findings, documents):
                    return problem
                documents += findings.documents
        finally:
            taps.remove()
    return "" if documents else "it holds no documents"


def _worded(findings: Any, earlier_documents: int) -> str:
    from .report import redaction

    if findings.failure:
        return f"the pipeline failed ({findings.failure})"
    problems = [f"the output of {each.path} differs" for each in findings.layers if each.gap.level][
        :1
    ]
    for row in findings.rows[:1]:
        names = dict.fromkeys(redaction.field(each["field"], set()) for each in row["differences"])
        problems.append(
            f"document {earlier_documents + row['document']} differs in {', '.join(names)}"
        )
    return ", and ".join(problems)
