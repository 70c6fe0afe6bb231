"""The compiler's helper routines, without zig's own copies of the C library's functions.

zig keeps both in one object. A module that needs one helper, say to multiply complex numbers,
would so also get zig's `exp`, `sinf` and `memcpy` in place of glibc's, and other bits than x86.
"""

import io
import re
import struct
from collections.abc import Mapping
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from .common import Command, cached, run

# The rest of an ELF64 symbol after its name: global, visible, and defined elsewhere.
_UNDEFINED = struct.pack(">BBHQQ", 0x10, 0, 0, 0, 0)
# The helpers' names all start with an underscore, as do those of glibc's checks for overflows.
# A name here that the linker cannot find in glibc would bring in the whole of zig's object.
_IN_GLIBC = re.compile(r"[^_].*|__(mem|str)\w+_chk|__stack_chk_fail")


def archive(zig: Path, target: Command, environment: Mapping[str, str], identity: object) -> Path:
    """A library to link before zig's, which is then never needed."""

    def fill(folder: Path) -> None:
        (folder / "empty.c").touch()
        # zig builds its library on first use, and this makes it say where.
        link: Command = [
            zig,
            "cc",
            *target,
            "-O2",
            "-g0",
            "-shared",
            "-v",
            "empty.c",
            "-o",
            "empty",
        ]
        failure = "zig cannot link for s390x"
        said = run(["sh", "-c", '"$@" 2>&1', "sh", *link], failure, env=environment, cwd=folder)
        stock = re.findall(r"(?<= )/.*?libcompiler_rt\.a", said.rpartition("nonshared.a")[2])[-1]
        run([zig, "ar", "x", stock], failure, cwd=folder)
        (member,) = folder.glob("compiler_rt*.o")
        member.write_bytes(_without_c_library(member.read_bytes()))
        run([zig, "ar", "rcs", "libbuiltins.a", member.name], failure, cwd=folder)

    return cached("builtins", identity, fill) / "libbuiltins.a"


def _without_c_library(data: bytes) -> bytes:
    table = ELFFile(io.BytesIO(data)).get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    edited = bytearray(data)
    for index, symbol in enumerate(table.iter_symbols()):
        if symbol["st_info"]["bind"] != "STB_LOCAL" and _IN_GLIBC.fullmatch(symbol.name):
            end = table["sh_offset"] + (index + 1) * table["sh_entsize"]
            edited[end - len(_UNDEFINED) : end] = _UNDEFINED
    return bytes(edited)
