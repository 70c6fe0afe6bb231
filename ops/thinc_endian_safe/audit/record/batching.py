"""How documents are put into batches."""

from collections.abc import Iterable, Iterator

from ..model import Frame

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 32, 20_000


def batches(documents: Iterable[Frame], sample: int = 0) -> Iterator[Frame]:
    """The first few texts of moderate length each go alone, as the sample."""
    batch: list[Frame] = []
    for document in documents:
        in_sample = sample > 0 and 0 < len(document["text"]) <= _BATCH_CHARACTERS
        size = sum(len(each["text"]) for each in (*batch, document))
        if batch and (in_sample or len(batch) == _BATCH_DOCUMENTS or size > _BATCH_CHARACTERS):
            yield {"documents": batch, "sampled": False, "calls": []}
            batch = []
        if in_sample:
            sample -= 1
            yield {"documents": [document], "sampled": True, "calls": []}
        else:
            batch.append(document)
    if batch:
        yield {"documents": batch, "sampled": False, "calls": []}
