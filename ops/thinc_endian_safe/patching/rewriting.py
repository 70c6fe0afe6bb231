"""Compiles a function again from its own source, with some method calls sent through ours.

The result is ordinary code. It finds our function by importing it, so it needs nothing from the
module that it lives in, and a callback that is still due works after the patch is reverted.
"""

import __future__

import ast
import functools
import re
import sys
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any

from . import sources
from .functions import SwapCode, defined_in
from .patches import Patch


def reroute_calls(
    module: ModuleType, qualname: str, methods: tuple[str, ...], router: Callable[..., Any]
) -> Patch:
    """In one function, turn each `x.method(...)` into `router(x.method, ...)`."""
    function = defined_in(module, qualname)
    path = module.__name__.replace(".", "/") + ".py"
    return SwapCode(function, _recompiled(function.__code__, path, qualname, methods, router))


@functools.cache
def _recompiled(
    running: CodeType,
    path: str,
    qualname: str,
    methods: tuple[str, ...],
    router: Callable[..., Any],
) -> CodeType:
    found = sources.definitions(sources.installed(path), qualname)
    if not found:
        raise AttributeError(f"{path} does not define {qualname}")
    line, text = found[-1]
    owner = qualname.rpartition(".")[0]
    opening = f"class {owner}:\n" if owner else ""
    tree = ast.parse("\n" * (line - 1 - bool(owner)) + opening + text)
    mention = re.compile(rf"\b({'|'.join(methods)})\b")
    lines = [number for number, each in enumerate(text.split("\n"), line) if mention.search(each)]
    calls = [
        node
        for node in _nodes_on(lines, tree)
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in methods
    ]
    if not calls:
        raise AttributeError(f"{qualname} in {path} no longer calls {' or '.join(methods)}")
    for call in calls:
        call.args.insert(0, call.func)
        call.func = _reference_to(router, call)
    flags = running.co_flags & __future__.annotations.compiler_flag
    compiled = compile(tree, running.co_filename, "exec", flags, dont_inherit=True)
    for code in _within(compiled):
        if _identity(code) == _identity(running):
            return code
    raise ImportError(f"{path} is not the source of the {qualname} that is running")


def _nodes_on(lines: list[int], parent: ast.AST) -> Iterator[ast.AST]:
    """Walking every node would take longer than parsing and compiling together."""
    for node in ast.iter_child_nodes(parent):
        opening, *_ = getattr(node, "decorator_list", None) or [node]
        first, last = getattr(opening, "lineno", 0), getattr(node, "end_lineno", sys.maxsize)
        if any(first <= line <= last for line in lines):
            yield node
            yield from _nodes_on(lines, node)


def _reference_to(function: Callable[..., Any], place: ast.AST) -> ast.expr:
    def placed(node: ast.expr) -> ast.expr:
        return ast.copy_location(node, place)

    module = function.__module__
    importer = placed(ast.Name("__import__", ast.Load()))
    expression = placed(ast.Call(importer, [placed(ast.Constant(module))], []))
    for name in (*module.split(".")[1:], function.__name__):
        expression = placed(ast.Attribute(expression, name, ast.Load()))
    return expression


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


def _identity(code: CodeType) -> Any:
    return code.co_name, code.co_varnames, code.co_cellvars, code.co_freevars
