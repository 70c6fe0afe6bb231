"""A digest of what a definition does. Comments, docstrings and layout do not change it."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Any

from . import sources

# Annotations say nothing about what Python code does, and these other fields vary with Python.
_IGNORED_FIELDS = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx"}
_TOKEN = re.compile(r'""".*?"""|"[^"\n]*"|\'[^\'\n]*\'|#[^\n]*|\n *|\w+|\S', re.DOTALL)
_CPP_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def of(source: str, path: str, qualname: str) -> str | None:
    """None if the file has no such definition."""
    is_cpp = path.endswith(".hh")
    texts = [each.text for each in sources.definitions(source, qualname, is_cpp)]
    if not texts:
        return None
    if is_cpp:
        logic: Any = re.findall(r"\w+|\S", _CPP_COMMENT.sub("", "".join(texts)))
    elif path.endswith(".py"):
        # A method is indented. Only the last of several overloads runs.
        logic = _outline(ast.parse("if 1:\n" * texts[-1].startswith(" ") + texts[-1]))
    else:
        logic = [list(_cython_tokens(text)) for text in texts]
    return _digest(ascii(logic))


def of_file(source: str, qualnames: Iterable[str]) -> str:
    """Stands for all these definitions in exactly this text, and takes no parsing."""
    return _digest(" ".join([*sorted(qualnames), source]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _outline(node: Any) -> Any:
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AnnAssign) and node.value:
        return _outline(ast.Assign([node.target], node.value))
    if not isinstance(node, ast.AST):
        return node
    fields = [value for name, value in ast.iter_fields(node) if name not in _IGNORED_FIELDS]
    return [type(node).__name__, *map(_outline, fields)]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _cython_tokens(text: str) -> Iterator[str]:
    depth, pending = 0, ""
    for token in _TOKEN.findall(text):
        if token.startswith(("#", '"""')) or token == "noexcept":
            continue
        if token.startswith("\n"):
            pending = pending if depth else token  # Indentation counts only outside brackets.
        elif token == ",":
            pending = token
        else:
            depth += (token in "([{") - (token in ")]}")
            if pending and token not in ")]}":
                yield pending
            pending = ""
            yield token.replace("'", '"')
