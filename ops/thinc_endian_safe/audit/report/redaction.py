"""Takes every text, token and value of user data out of a report."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from .keys import Difference, LayerRow, VerifyReport

# Every worker imports this module, and the readers of texts are slow to import.
Text = TypeVar("Text")

REDACTED = "[redacted]"
# The fields whose values come from a model's own set of labels, or are its numbers.
_HARMLESS = re.compile(
    "tag|pos|morph|dep|head|is_sent_start|ent_iob|ent_type|top category|categories over 0.5"
    "|tensor|vector|token vectors|cats .*|span scores .*"
)
# A key of user data is itself data, unless it is an extension's name. So is a span group's key.
_EXTENSION = re.compile(r"user data \('\._\.', '\w+', \w+, \w+\)|extension [\w.]+")


def redacted(report: VerifyReport) -> VerifyReport:
    first = report["first_divergence"]
    return {
        **report,
        "redacted": True,
        "first_divergence": first and _layer(first),
        "layers": list(map(_layer, report["layers"])),
        "differences": [
            {
                **row,
                "text": REDACTED,
                "place": place(row["place"]),
                "differences": list(map(_difference, row["differences"])),
            }
            for row in report["differences"]
        ],
    }


def texts(found: Iterable[Text], source: Path) -> Iterator[Text]:
    """A reader's error may quote a row, or name a file in a folder."""
    try:
        yield from found
    except (ValueError, OSError):
        raise ValueError(
            f"cannot read the texts in {source}. The cause may quote them, so it is shown only "
            "without --redact."
        ) from None


def place(where: str) -> str:
    """A file's name can be a customer's."""
    return where if re.fullmatch(r"(line|row|item|document) \d+", where) else REDACTED


def _layer(row: LayerRow) -> LayerRow:
    return {**row, "place": row["place"] and place(row["place"])}


def _difference(entry: Difference) -> Difference:
    field, detail = entry["field"], entry["detail"]
    if field.startswith(("user data ", "extension ")):
        field = named[0] if (named := _EXTENSION.match(field)) else "user data"
    detail = detail if _HARMLESS.fullmatch(field) else "differs"
    return {
        **entry,
        "field": re.sub(r"^(spans|span scores) .*", r"\1", field, flags=re.S),
        "word": None,
        "detail": detail,
    }
