"""Remembers the forms of the tokens that spaCy found valid, since checking is most of an `add`.

A form is a token without its words and numbers: its names, and the types of their values.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

_MOST_FORMS = 1024
_DEEPEST = 4  # As in {"_": {"name": {"REGEX": {"IN": [...]}}}}.
_PLAIN = frozenset({str, int, float, bool})
# Under any other name, Pydantic 1 takes a list for a dict if each of its strings has two letters.
_LISTS = {"IN", "NOT_IN", "IS_SUBSET", "IS_SUPERSET", "INTERSECTS"}
_LISTS |= set(map(str.lower, _LISTS))

_valid_forms: set[object] = set()


class _NoForm(Exception):
    """spaCy must judge such a token each time."""


def validate(stock: Callable[..., Any], pattern: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`stock` lists a pattern's errors."""
    if args or kwargs or type(pattern) is not list or not pattern or not _is_spacys_own(stock):
        return stock(pattern, *args, **kwargs)
    try:
        forms = {_form_of(token, None, _DEEPEST) for token in pattern}
    except _NoForm:
        forms = set()
    if forms and forms <= _valid_forms:
        return []
    if not (errors := stock(pattern)):
        _valid_forms.update(forms)
        if len(_valid_forms) > _MOST_FORMS:
            _valid_forms.clear()
    return errors


def _is_spacys_own(stock: Callable[..., Any]) -> bool:
    """Another library's checking may go by the words, or be in place only for a while."""
    module = getattr(stock, "__globals__", {})
    return (
        getattr(module.get("TokenPatternSchema"), "__module__", "") == module.get("__name__")
        and getattr(module.get("validate"), "__globals__", None) is module
    )


def _form_of(value: Any, name: Any, depth: int) -> object:
    kind = type(value)
    if kind in _PLAIN:  # Pydantic 1 takes an empty string for an empty dict.
        return kind, value if name in _names_with_few_values() else not value
    if kind is dict and depth:
        return tuple([(key, type(key), _form_of(value[key], key, depth - 1)) for key in value])
    if kind is list and name in _LISTS and (kinds := frozenset(map(type, value))) <= _PLAIN:
        return kinds
    raise _NoForm


@cache
def _names_with_few_values() -> frozenset[Any]:
    from spacy.attrs import NAMES

    # spaCy's checking takes a number for a place in this list, which is not always the attribute's.
    place = NAMES.index("ENT_IOB")
    return frozenset({"OP", "op", "ENT_IOB", "ent_iob", place, place - len(NAMES)})
