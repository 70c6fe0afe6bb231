"""Extensions that a getter computes. They are not on the Doc, so they are read only by name."""

from collections.abc import Iterable
from typing import Any

from .fields import extensions_called
from .values import spans_of


def _registered() -> dict[str, dict[str, Any]]:
    from spacy.tokens.underscore import Underscore

    return {
        "Doc": Underscore.doc_extensions,
        "Span": Underscore.span_extensions,
        "Token": Underscore.token_extensions,
    }


def getters() -> list[str]:
    return sorted(
        f"{owner}.{name}"
        for owner, known in _registered().items()
        for name, (_, _, getter, _) in known.items()
        if getter
    )


def with_defaults() -> list[str]:
    return sorted(
        f"{owner}.{name}"
        for owner, known in _registered().items()
        for name, (default, _, _, _) in known.items()
        if default is not None
    )


def full_names(asked: Iterable[str]) -> list[str]:
    """Such as `Doc.risk`. A bare name stands for every class that has it."""
    known = {f"{owner}.{name}" for owner, names in _registered().items() for name in names}
    found = set()
    for name in asked:
        if not (matches := known.intersection(extensions_called(name))):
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
