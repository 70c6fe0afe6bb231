"""Remembers the forms of the tokens that spaCy found valid, since checking is most of an `add`.

A form is a token without its words and numbers: its names, and the types of their values.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

_MOST_FORMS = 1024
_DEEPEST = 4  # As in {"_": {"name": {"REGEX": {"IN": [...]}}}}.
_PLAIN = frozenset({str, int, float, bool})

_valid_forms: set[object] = set()


def validate(stock: Callable[..., Any], pattern: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`stock` is spaCy's function, which lists a pattern's errors."""
    if args or kwargs or type(pattern) is not list or not pattern:
        return stock(pattern, *args, **kwargs)
    forms = {(stock, _form_of(token, None, _DEEPEST)) for token in pattern}
    if forms <= _valid_forms:
        return []
    if not (errors := stock(pattern)):
        _valid_forms.update(forms)
        if len(_valid_forms) > _MOST_FORMS:
            _valid_forms.clear()
    return errors


def _form_of(value: Any, name: Any, depth: int) -> object:
    kind = type(value)
    if kind in _PLAIN:  # Pydantic 1 takes an empty string for an empty dict.
        return kind, value if name in _names_with_few_values() else not value
    if kind is dict and depth:
        return tuple([(key, type(key), _form_of(value[key], key, depth - 1)) for key in value])
    if kind is list and (kinds := frozenset(map(type, value))) <= _PLAIN:
        return kinds
    return object()  # Equal to no other, so spaCy always judges it.


@cache
def _names_with_few_values() -> frozenset[Any]:
    from spacy import attrs

    # spaCy's checking takes a number for a place in `NAMES`, which is not always the attribute's.
    return frozenset({"OP", "op", "ENT_IOB", "ent_iob", attrs.NAMES.index("ENT_IOB")})
