"""Inserts an expression into compiled code, and moves the jumps, lines and handlers to match.

The running Python compiles the expression and decodes the instructions, so no opcode is spelt out
for any one version. An edited function keeps its line numbers, but not its columns.
"""

import dis
import functools
import itertools
import sys
from collections.abc import Collection, Iterator
from types import CodeType

_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_UNIT = 2  # Bytes in an instruction. Jumps and tables count in these.


def indexing_owners(code: CodeType, attributes: Collection[str], expression: str) -> CodeType:
    """Turn each `x.attribute` into `expression[x].attribute`."""
    template = _template(expression)
    insertion = b"".join(_as_part_of(code, template))
    pieces, jumps = {}, {}
    for start, each, caches in _instructions(code):
        is_wanted = each.opname in ("LOAD_ATTR", "LOAD_METHOD") and each.argval in attributes
        # A jump gets its full width at once, so that its new distance moves nothing again.
        own = _encoded(each.opcode, each.arg or 0, wide=each.opcode in _JUMPS)
        pieces[start] = insertion * is_wanted + own + caches
        if each.opcode in _JUMPS:
            jumps[start] = each, caches

    offsets = itertools.accumulate(map(len, pieces.values()), initial=0)
    moved = dict(zip([*pieces, len(code.co_code)], offsets))
    for start, (each, caches) in jumps.items():
        end, target = each.offset + _UNIT + len(caches), each.argval
        distance = moved[target] if each.opcode in dis.hasjabs else abs(moved[target] - moved[end])
        if distance // _UNIT > 0xFFFF:
            raise OverflowError(f"{code.co_name} is too long to edit")
        pieces[start] = _encoded(each.opcode, distance // _UNIT, wide=True) + caches

    edited = code.replace(
        co_code=b"".join(pieces.values()),
        co_names=code.co_names + template.co_names,
        co_consts=code.co_consts + template.co_consts,
        co_stacksize=code.co_stacksize + template.co_stacksize,
        co_linetable=bytes(_line_table(code, moved)),
    )
    if sys.version_info >= (3, 11):
        edited = edited.replace(co_exceptiontable=bytes(_handler_table(code, moved)))
    return edited


def _instructions(code: CodeType) -> Iterator[tuple[int, dis.Instruction, bytes]]:
    """Each with the offset of its first prefix, and the caches that follow it."""
    found, raw, start = list(dis.get_instructions(code)), code.co_code, 0
    for each, end in zip(found, [*(each.offset for each in found[1:]), len(raw)]):
        if each.opcode != dis.EXTENDED_ARG:
            yield start, each, raw[each.offset + _UNIT : end]
            start = end


def _encoded(opcode: int, argument: int, wide: bool = False) -> bytes:
    prefix = _encoded(dis.EXTENDED_ARG, argument >> 8) if wide or argument > 0xFF else b""
    return prefix + bytes([opcode, argument & 0xFF])


@functools.cache
def _template(expression: str) -> CodeType:
    # With two names before them, the expression's own have indices that outweigh any flag bit.
    return compile(f"lambda: (first, before, {expression}[owner])", "", "eval").co_consts[0]


_template_instructions = functools.cache(lambda template: list(_instructions(template)))


def _as_part_of(code: CodeType, template: CodeType) -> Iterator[bytes]:
    """The expression and its subscript, for tables of names and constants that follow `code`'s."""
    steps = _template_instructions(template)
    first = [each.argval for _, each, _ in steps].index("before") + 1
    last = [each.opname for _, each, _ in steps].index("BUILD_TUPLE")
    for _, each, caches in steps[first:last]:
        argument = each.arg or 0
        if each.argval == "owner":  # It is on the stack already, under the expression.
            yield _encoded(dis.opmap.get("SWAP") or dis.opmap["ROT_TWO"], 2)
            continue
        if each.opcode in dis.hasname:
            argument += len(code.co_names) * (argument // template.co_names.index(each.argval))
        elif each.opcode in dis.hasconst:
            argument += len(code.co_consts)
        yield _encoded(each.opcode, argument) + caches


def _line_table(code: CodeType, moved: dict[int, int]) -> Iterator[int]:
    previous, done = code.co_firstlineno, 0
    for _, end, line in code.co_lines():
        if end in moved:  # Otherwise it ends inside an instruction.
            step = None if line is None else line - previous
            yield from _line_entries((moved[end] - done) // _UNIT, step)
            previous, done = previous + (step or 0), moved[end]


def _line_entries(units: int, step: int | None) -> Iterator[int]:
    """CPython describes these two formats in Objects/lnotab_notes.txt and its InternalDocs."""
    if sys.version_info < (3, 11):
        while step and abs(step) > 127:
            part = max(-127, min(step, 127))
            yield from (0, part & 0xFF)
            step -= part
        for _ in range(units):
            yield from (_UNIT, 0x80 if step is None else step & 0xFF)
            step = step and 0
        return
    no_line, no_column = 0x80 | 15 << 3, 0x80 | 13 << 3
    for left in range(units, 0, -8):
        yield (no_line if step is None else no_column) | min(left, 8) - 1
        if step is not None:
            yield from _varint(abs(step) << 1 | (step < 0), highest_first=False)
            step = 0


def _handler_table(code: CodeType, moved: dict[int, int]) -> Iterator[int]:
    for entry in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        start, end, target = (moved[at] // _UNIT for at in (entry.start, entry.end, entry.target))
        numbers = start, end - start, target, entry.depth << 1 | entry.lasti
        first, *rest = (byte for each in numbers for byte in _varint(each, highest_first=True))
        yield from (0x80 | first, *rest)


def _varint(number: int, highest_first: bool) -> list[int]:
    """Six bits a byte. The seventh says that another follows."""
    digits = [number >> shift & 63 for shift in range(0, number.bit_length() or 1, 6)]
    *leading, last = reversed(digits) if highest_first else digits
    return [*(digit | 64 for digit in leading), last]
