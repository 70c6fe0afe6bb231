"""The Russian and Ukrainian dictionaries are little-endian files that are read as raw memory."""

import io
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

from ...byteorder import swapped_words
from ...errors import ByteOrderError
from ...patching.patches import Patch, wrap
from ..hook import BYTE_ORDER, Hook, Part

_PACKAGES = ("pymorphy2", "pymorphy3")


def _read_units(unit_size: int, original: Callable[..., Any], part: Any, file: BinaryIO) -> Any:
    """A part of a word graph is a count of four bytes, and then that many units."""
    count = file.read(4)
    units = file.read(int.from_bytes(count, "little") * unit_size)
    # A unit of the dictionary is one number, and a unit of the guide is two separate bytes.
    native = swapped_words(units, 4).tobytes() if unit_size == 4 else units
    return original(part, io.BytesIO(count[::-1] + native))


def _graph_patches(wrapper: Any) -> list[Patch]:
    # Two projects publish this module, so it is tried and not fingerprinted.
    probe = wrapper.Dictionary()
    probe.read(io.BytesIO(struct.pack("=2I", 1, 7)))
    if list(probe._units) != [7]:
        raise TypeError("dawg_python no longer reads its files in the host's order")
    return [
        wrap(wrapper.Dictionary, "read", partial(_read_units, 4)),
        wrap(wrapper.Guide, "read", partial(_read_units, 2)),
    ]


def _dictionary_patches(storage: Any) -> list[Patch]:
    def load_paradigms(original: Callable[..., Any], filename: str) -> Any:
        if storage.dawg.EXTENSION_AVAILABLE:
            raise ByteOrderError(
                "the compiled DAWG package reads pymorphy's dictionaries in the wrong byte order "
                "on this host. Uninstall it, and the one in pure Python is used."
            )
        paradigms = original(filename)
        for paradigm in paradigms:
            paradigm.byteswap()
        return paradigms

    return [wrap(storage, "_load_paradigms", load_paradigms)]


HOOK = Hook(
    "pymorphy",
    BYTE_ORDER,
    "the Russian and Ukrainian dictionaries load",
    [
        Part("dawg_python.wrapper", _graph_patches),
        *(
            Part(
                f"{package}.opencorpora_dict.storage",
                _dictionary_patches,
                {f"{package}/opencorpora_dict/storage.py": "_load_paradigms"},
            )
            for package in _PACKAGES
        ),
    ],
    needed=lambda: sys.byteorder == "big" and any(name in sys.modules for name in _PACKAGES),
)
