"""A DocBin of production's predictions, in the form of a record's batches."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...disk import folders
from ..model import Frame
from . import annotations

# What a DocBin may hold beside its tokens, with spaCy's names for the columns.
COLUMNS = {
    "tags": ("TAG", "POS", "MORPH"),
    "lemmas": ("LEMMA",),
    "heads": ("HEAD", "DEP"),
    "sentences": ("SENT_START",),
    "entities": ("ENT_IOB", "ENT_TYPE", "ENT_KB_ID", "ENT_ID"),
    "span groups": ("span_groups",),
    "cats": ("cats",),
}
_FIELDS = {
    **{column: (column.lower(),) for columns in COLUMNS.values() for column in columns},
    "SENT_START": ("is_sent_start",),
    "span_groups": ("span", "stale spans"),
    "cats": ("cats ", "top category", "categories over"),
}


def files_in(path: Path) -> dict[str, Path]:
    """Empty for a file that is no DocBin."""
    if not path.is_dir():
        with path.open("rb") as file:
            return {path.name: path} if path.suffix == ".spacy" or file.read(1) == b"x" else {}
    # Copies from a Mac bring a hidden twin of each file.
    found = folders.files(path).items()
    if files := {n: p for n, p in found if p.suffix.lower() == ".spacy" and p.name[0] != "."}:
        return files
    raise ValueError(f"the folder {path} holds no .spacy file of predictions")


def documents(name: str, path: Path, held: list[str]) -> Iterator[tuple[Frame, float]]:
    """Each with the share of the file that is done. `held` gets the columns that are in use."""
    from ...formats.docbin_stream import Annotations

    try:
        corpus = Annotations(path)
        held += (column for column in _FIELDS if column in corpus.in_use)
        for number, doc in enumerate(corpus.docs(held), 1):
            place = f"{name}document {number}"
            yield {"text": doc.text, "place": place, **_described(doc, held)}, number / corpus.size
    except (ValueError, KeyError) as error:  # spaCy's, for a label that the file does not spell.
        raise ValueError(f"{path}: {error}") from None


def as_saved(docs: list[Any], held: list[str]) -> list[Frame]:
    """By way of a DocBin, so that they lose what production's have lost."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    corpus = DocBin([column for column in held if column.isupper()], docs=docs)
    return [_described(doc, held) for doc in corpus.get_docs(Vocab())]


def _described(doc: Any, held: list[str]) -> Frame:
    wanted = ("text", *(field for column in held for field in _FIELDS[column]))
    return {
        part: {field: value for field, value in fields.items() if field.startswith(wanted)}
        for part, fields in annotations.describe(doc, set()).items()
    }
