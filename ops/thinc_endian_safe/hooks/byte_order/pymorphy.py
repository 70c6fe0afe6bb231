"""The Russian and Ukrainian dictionaries are little-endian files that are read as raw memory."""

import io
import struct
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO

from ...byteorder import IS_BIG_ENDIAN, swapped_words
from ...disk import memory
from ...errors import ByteOrderError
from ...patching.functions import redirect
from ...patching.patches import Original, wrap
from ..hook import Part

_PACKAGES = ("pymorphy2", "pymorphy3")


def _read_units(unit_size: int, original: Original, part: Any, file: BinaryIO) -> Any:
    """A part of a word graph is a count of four bytes, and then that many units."""
    count = file.read(4)
    units = file.read(int.from_bytes(count, "little") * unit_size)
    # A unit of the dictionary is one number, and a unit of the guide is two separate bytes.
    native = swapped_words(units, 4).tobytes() if unit_size == 4 else units
    return original(part, io.BytesIO(count[::-1] + native))


def _load_paradigms(original: Original, filename: str) -> Any:
    paradigms = original(filename)
    for paradigm in paradigms:
        paradigm.byteswap()
    return paradigms


def _refuse_the_compiled_reader(package: str, original: Original, *args: Any, **kwargs: Any) -> Any:
    if import_module(f"{package}.dawg").EXTENSION_AVAILABLE:
        raise ByteOrderError(
            "the compiled DAWG package reads pymorphy's dictionaries in the wrong byte order "
            "on this host. Uninstall it, and the one in pure Python is used."
        )
    return original(*args, **kwargs)


def _reads_a_dictionary(module: Any) -> bool:
    # The root has a value, and points to the next unit for it.
    graph = struct.pack("<3I", 2, 1 << 10 | 1 << 8, 1 << 31 | 7)
    (words := module.Dictionary()).read(io.BytesIO(graph))
    return words.find(b"") == 7


def _reads_a_guide(module: Any) -> bool:
    (guide := module.Guide()).read(io.BytesIO(struct.pack("<I2B", 1, 5, 9)))
    return (guide.child(0), guide.sibling(0)) == (5, 9)


def _reads_paradigms(module: Any) -> bool:
    with memory.file(struct.pack("<4H", 1, 2, 5, 300)) as path:
        return list(map(list, module._load_paradigms(path))) == [[5, 300]]


def _graph_part(name: str, unit_size: int, known_answer: Callable[[Any], bool]) -> Part:
    plan = wrap(f"{name}.read", partial(_read_units, unit_size))
    return Part("dawg_python.wrapper", [plan], "reading word graphs", known_answer)


def _storage_parts(package: str) -> list[Part]:
    storage = f"{package}.opencorpora_dict.storage"
    paradigms = [wrap("_load_paradigms", _load_paradigms), wrap("load_meta")]
    return [
        Part(storage, paradigms, "reading paradigms", _reads_paradigms),
        Part(storage, [redirect("load_dict", partial(_refuse_the_compiled_reader, package))]),
    ]


SUMMARY = "the Russian and Ukrainian dictionaries load"
PARTS = [
    _graph_part("Dictionary", 4, _reads_a_dictionary),
    _graph_part("Guide", 2, _reads_a_guide),
    *(part for package in _PACKAGES for part in _storage_parts(package)),
]


def is_needed() -> bool:
    return IS_BIG_ENDIAN and any(name in sys.modules for name in _PACKAGES)
