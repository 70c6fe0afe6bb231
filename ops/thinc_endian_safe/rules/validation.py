"""Recognises the commonest valid token patterns, whose checking is most of what `add` costs."""

from typing import Any

TEXTS = {"ORTH", "TEXT", "LOWER", "NORM", "LEMMA", "POS", "TAG", "DEP", "SHAPE", "ENT_TYPE"}
FLAGS = {"IS_ALPHA", "IS_DIGIT", "IS_LOWER", "IS_UPPER", "IS_TITLE", "IS_PUNCT", "IS_SPACE"}
FLAGS |= {"IS_STOP", "IS_SENT_START", "LIKE_NUM", "LIKE_URL", "LIKE_EMAIL"}
LISTS = {"IN", "NOT_IN"}
OPERATORS = {"?", "*", "+", "!"}


def is_plainly_valid(pattern: Any) -> bool:
    """False does not mean that it is invalid, only that spaCy must judge."""
    if type(pattern) is not list or not pattern:
        return False
    for token in pattern:
        if type(token) is not dict:
            return False
        for name, value in token.items():
            kind = type(value)
            if kind is str:
                is_plain = name in TEXTS or (name == "OP" and value in OPERATORS)
            elif kind is dict:
                is_plain = name in TEXTS and all(map(_is_list_of_texts, value.items()))
            else:
                is_plain = kind is bool and name in FLAGS
            if not is_plain:
                return False
    return True


def _is_list_of_texts(test: tuple[Any, Any]) -> bool:
    name, values = test
    return name in LISTS and type(values) is list and set(map(type, values)) == {str}
