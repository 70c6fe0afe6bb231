"""`endian-safe record`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ... import settings
from ...disk.atomic import is_replaceable, replacing
from ..reports import ObservingHost, RecordReport
from . import Progress, recordfile
from .observe import Observer
from .texts import Text, read_texts

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 32, 20_000


def record(
    pipeline: str,
    code: Path | None,
    texts: Path,
    output: Path,
    sample: int,
    encoding: str | None,
    progress: Progress,
) -> RecordReport:
    if not texts.exists() or texts.is_dir():
        raise FileNotFoundError(f"{texts} is not a file of texts")
    if not is_replaceable(output, recordfile.MAGIC):
        raise FileExistsError(f"{output} exists and is not a record, so it is left alone")
    observer = Observer(pipeline, code)
    header = observer.header()
    documents = tokens = sampled = 0
    with replacing(output, recordfile.check_whole) as draft, draft.open("wb") as file:
        writer = recordfile.Writer(file, header)
        for batch, in_sample in _batches(read_texts(texts, encoding), sample):
            try:
                frame = observer.run([t.text for t in batch], [t.place for t in batch], in_sample)
            except Exception as error:  # A component can fail in any way.
                place = " to ".join(dict.fromkeys([batch[0].place, batch[-1].place]))
                raise ValueError(f"the pipeline failed on {place} of {texts}: {error}") from error
            for call, gap in observer.departures:
                raise ValueError(
                    f"the fused path at {call['path']} {gap.detail} from its own layers. Report "
                    f"this fault, and meanwhile set {settings.SKIP}=fused_layers."
                )
            writer.write(frame)
            documents, sampled = documents + len(batch), sampled + in_sample
            tokens += sum(len(document["tokens"]["text"]) for document in frame["documents"])
            progress(batch[-1].progress)
        if not documents:
            raise ValueError(f"{texts} holds no texts, and an empty record would prove nothing")
        writer.finish()
    return {
        "ok": True,
        "record": str(output),
        "documents": documents,
        "tokens": tokens,
        "sampled": sampled,
        "host": header["host"],
        "notes": arithmetic_notes(header["host"], "This host") + observer.notes(),
    }


def arithmetic_notes(host: ObservingHost, who: str) -> list[str]:
    if host["reference_arithmetic"]:
        return []
    return [
        f"{who} ran stock Thinc with a matrix product that rounds unlike the AVX2 reference, as it "
        "does on AVX-512, on recent AMD and on Arm. Expect equality within the tolerance, or run "
        "it with THINC_ENDIAN_SAFE=on for identical bits."
    ]


def _batches(texts: Iterable[Text], sample: int) -> Iterator[tuple[list[Text], bool]]:
    """The first few texts of moderate length each go alone, as the sample."""
    batch: list[Text] = []
    for text in texts:
        in_sample = sample > 0 and 0 < len(text.text) <= _BATCH_CHARACTERS
        size = sum(len(each.text) for each in (*batch, text))
        if batch and (in_sample or len(batch) == _BATCH_DOCUMENTS or size > _BATCH_CHARACTERS):
            yield batch, False
            batch = []
        if in_sample:
            sample -= 1
            yield [text], True
        else:
            batch.append(text)
    if batch:
        yield batch, False
