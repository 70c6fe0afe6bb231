"""Extensions that a getter computes. They are not on the Doc, so they are read only by name."""

from collections.abc import Iterable
from typing import Any

from ..model.fields import extensions_called
from .values import spans_of


def registered() -> dict[str, tuple[Any, ...]]:
    """By full name, each one's default, method, getter and setter."""
    from spacy.tokens.underscore import Underscore

    return {
        f"{owner}.{name}": parts
        for owner in ("Doc", "Span", "Token")
        for name, parts in sorted(getattr(Underscore, f"{owner.lower()}_extensions").items())
    }


def getters() -> list[str]:
    return [name for name, (_, _, getter, _) in registered().items() if getter]


def with_defaults() -> list[str]:
    return [name for name, (default, *_) in registered().items() if default is not None]


def full_names(asked: Iterable[str]) -> list[str]:
    """Such as `Doc.risk`. A bare name stands for every class that has it."""
    found = set()
    for name in asked:
        if not (matches := registered().keys() & extensions_called(name)):
            raise ValueError(
                f"there is no extension {name!r}. Those with a getter are: "
                f"{', '.join(getters()) or 'none'}. Name the file that sets it with --code."
            )
        found.update(matches)
    return sorted(found)


def value(doc: Any, full_name: str) -> Any:
    """For tokens, a value each. For spans, one for each entity and each span in a group."""
    owner, _, name = full_name.partition(".")
    if owner == "Doc":
        return doc._.get(name)
    spans = [*doc.ents, *(span for group in doc.spans.values() for span in spans_of(group))]
    return [each._.get(name) for each in (doc if owner == "Token" else spans)]
