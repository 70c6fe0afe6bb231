"""The names of a document's fields, and the subject that each is about.

A field such as `user data ('._.', 'risk', 4, None)[0]` holds one value. Its subject, here
`extension Token.risk`, is what a report names and what `--ignore` leaves out.
"""

import re
from collections.abc import Container, Iterable

from . import Frame

USER_DATA, EXTENSION, SPAN_ATTR = "user data ", "extension ", "span attr "
_SET_SPAN_ATTR = re.compile("span attr '(.*?)' of ", re.S)
_OF_A_MODEL = re.compile(r"tensor|vector|token vectors|step scores [^\[]*")
_PROBABILITIES = re.compile(r"(span scores|cats) [^\[]*")
_SET_EXTENSION = re.compile(r"user data \('\._\.', '(.*?)', (None|\d+), (None|\d+)", re.S)


def subject(field: str, labels: Container[str] = ()) -> str:
    """Given the document's labels, a number inside a value has the subject of that value."""
    holder = field
    while holder not in labels and "[" in holder:
        holder = holder[: holder.rindex("[")]
    holder = holder if holder in labels else field
    if attr := _SET_SPAN_ATTR.match(holder):
        return SPAN_ATTR + attr[1]
    if not (key := _SET_EXTENSION.match(holder)):
        return holder
    name, start, end = key.groups()
    owner = "Doc" if start == "None" else "Token" if end == "None" else "Span"
    return f"{EXTENSION}{owner}.{name}"


def is_users(field: str) -> bool:
    return field.startswith((USER_DATA, EXTENSION, SPAN_ATTR))


def is_a_models(field: str, number: float) -> bool:
    """Of a value or a difference. One that is too large for a probability may be an amount."""
    if _PROBABILITIES.fullmatch(field):
        return abs(number) <= 1
    return bool(_OF_A_MODEL.fullmatch(field))


def name_to_type(field: str) -> str:
    return re.sub(f"^({USER_DATA}|{EXTENSION}|{SPAN_ATTR})", "", field)


def extensions_called(typed: str) -> list[str]:
    """`Doc.risk` and `doc._.risk` are one extension. A bare name stands for every class's."""
    owner, _, name = typed.replace("._.", ".").removeprefix("_.").rpartition(".")
    owners = [owner[:1].upper() + owner[1:]] if owner else ["Doc", "Span", "Token"]
    return [f"{each}.{name}" for each in owners]


def subjects_called(names: Iterable[str]) -> dict[str, str]:
    """Each subject that one of the names can mean, with that name."""
    return {
        kind + each: name
        for name in names
        for kind in (USER_DATA, SPAN_ATTR, EXTENSION)
        for each in (extensions_called(name) if kind == EXTENSION else [name])
    }


def subjects_of(document: Frame) -> set[str]:
    return {subject(field, document["labels"]) for field in document["labels"]}


def without(document: Frame, subjects: Container[str]) -> Frame:
    def kept(part: Frame) -> Frame:
        return {f: part[f] for f in part if subject(f, document["labels"]) not in subjects}

    return document | {name: kept(document[name]) for name in ("labels", "numbers")}
