"""Routes a module's NumPy reductions to `sums`, for the layer_sums and component_sums hooks.

Layers call `dY.sum(axis=0)` on plain arrays, so no ops class sees it, and NumPy must stay as it
is for everyone else. So the module's own source is compiled again with each `x.sum(...)`
turned into `call_in_fixed_order(x.sum, ...)`, and its functions are given the new code.
"""

import ast
import functools
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from ...backend import sums
from ...patching.patches import Patch

_PLACEHOLDER = "<call_in_fixed_order>"


def _reroute_calls(tree: ast.AST) -> None:
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        if isinstance(call.func, ast.Attribute) and call.func.attr in sums.REPLACEMENTS:
            call.args.insert(0, call.func)
            # A constant, unlike a global, outlives uninstall() in a callback that is still due.
            router = ast.copy_location(ast.Constant(_PLACEHOLDER), call)
            call.func = ast.copy_location(ast.Attribute(router, "__call__", ast.Load()), call)


class _SwapCode:
    def __init__(self, function: FunctionType, code: CodeType) -> None:
        self._function, self._code, self._previous = function, code, function.__code__

    def apply(self) -> None:
        self._function.__code__ = self._code

    def revert(self) -> None:
        self._function.__code__ = self._previous


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


def _linked(constant: Any) -> Any:
    if isinstance(constant, CodeType):
        return constant.replace(co_consts=tuple(map(_linked, constant.co_consts)))
    is_placeholder = isinstance(constant, str) and constant == _PLACEHOLDER
    return sums.call_in_fixed_order if is_placeholder else constant


def _functions_that_reduce(module: Any) -> Iterator[FunctionType]:
    for value in vars(module).values():
        for member in vars(value).values() if isinstance(value, type) else (value,):
            if isinstance(member, FunctionType) and member.__globals__ is vars(module):
                names = {name for code in _within(member.__code__) for name in code.co_names}
                if names & sums.REPLACEMENTS.keys():
                    yield member


def _identity(code: CodeType) -> Any:
    return code.co_name, code.co_firstlineno, code.co_varnames, code.co_freevars


@functools.cache
def _recompiled(module: Any) -> dict[Any, CodeType]:
    source = module.__loader__.get_source(module.__name__)
    if source is None:
        raise ImportError(f"the source of {module.__name__} is not installed")
    tree = ast.parse(source)
    _reroute_calls(tree)
    compiled = _linked(compile(tree, module.__file__, "exec", dont_inherit=True))
    return {_identity(code): code for code in _within(compiled)}


def reroute(module: Any) -> list[Patch]:
    # A KeyError here means that the source is not what is running, and fails the hook.
    return [
        _SwapCode(function, _recompiled(module)[_identity(function.__code__)])
        for function in dict.fromkeys(_functions_that_reduce(module))
    ]
