"""The public `require`: a running program proves itself, and its own pipeline against a record."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .. import forks
from ..check import process

_REMEDY = "Run `endian-safe verify` for the details. Record again only on a host that you trust."
# One call at a time taps a pipeline, and no child is forked with taps that nobody would remove.
_tapping = forks.lock_that_forks_wait_for()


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
    from ..patching.attempts import with_value
    from .comparing.tally import Tally
    from .model.job import Job, Rules
    from .record import extensions, recordfile
    from .report import details
    from .report.redaction import Redactor
    from .running.runner import Runner
    from .running.taps import Taps, is_auditing

    shown, tally = Redactor(True, set(extensions.registered())), Tally()
    with path.open("rb") as file, _tapping:
        reader = recordfile.Reader(file, path)
        job, rules = Job("").for_record(reader.header), Rules(ignored=ignored)
        taps = Taps(nlp, job.blocks)
        runner = Runner(job, taps, lambda texts: nlp.pipe(texts, batch_size=len(texts)))
        try:
            taps.attach(is_shared=True)
            for stored in reader:
                batch = recordfile.unpacked_batch(stored, path)
                tally.add(with_value(is_auditing, True, runner.verify, batch, rules, True))
                if tally.level:
                    break
        finally:
            taps.remove()
    if tally.failure:
        return details.failure(tally.failure, shown)
    layers = [each.path for each in tally.worst_by_layer.values() if each.gap.level]
    problems = [f"the output of {layers[0]} differs"] if layers else []
    if tally.kept:
        names = dict.fromkeys(shown.field(each.field) for each in tally.kept[0].fields)
        problems.append(f"document {tally.kept[0].number} differs in {', '.join(names)}")
    return ", and ".join(problems) if tally.documents else "it holds no documents"
