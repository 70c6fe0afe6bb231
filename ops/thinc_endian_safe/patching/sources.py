"""Finds one definition in the source that a library installs: Python, Cython or a C++ header."""

import functools
import pkgutil
import re
from typing import NamedTuple

_HEADER = re.compile(r"^( *)(?:def|cdef|cpdef|class) (?:[^\n(=]*[ *])?(\w+)[(:]", re.MULTILINE)
_CPP_HEADER = re.compile(r"^()\w[^\n(=]*[ *](\w+)\(", re.MULTILINE)


class Definition(NamedTuple):
    line: int
    text: str


def installed(path: str) -> str:
    """The text of a file such as `thinc/model.py`. Raises OSError if it is not installed."""
    package, _, inside = path.partition("/")
    data = pkgutil.get_data(package, inside)
    if data is None:
        raise FileNotFoundError(f"{path} is not installed")
    return data.decode("utf8").replace("\r\n", "\n")


def definitions(source: str, qualname: str, is_cpp: bool = False) -> list[Definition]:
    """Every function or class of this name. Overloads make several.

    It goes by indentation, because Cython has no parser here and a whole file is slow to parse.
    """
    spans, indent = [(0, len(source))], ""
    for name in qualname.split("."):
        # A definition ends at the next line that is no deeper, unless that is a comment or bracket.
        next_line = re.compile(rf"\n {{0,{len(indent)}}}[^\s#)\]{{}}]|\Z")
        spans = [
            (start, next(next_line.finditer(source, start, last)).start())
            for start in _headers(source, is_cpp).get((indent, name), ())
            for first, last in spans
            if first <= start < last
        ]
        indent += "    "
    return [Definition(source.count("\n", 0, start) + 1, source[start:end]) for start, end in spans]


@functools.lru_cache(maxsize=4)
def _headers(source: str, is_cpp: bool) -> dict[tuple[str, str], list[int]]:
    """Where definitions start, by indentation and name."""
    starts: dict[tuple[str, str], list[int]] = {}
    for match in (_CPP_HEADER if is_cpp else _HEADER).finditer(source):
        starts.setdefault((match[1], match[2]), []).append(match.start())
    return starts
