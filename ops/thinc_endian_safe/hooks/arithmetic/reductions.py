"""For code that sums plain arrays, where no ops class sees it.

NumPy must stay as it is for everyone else, so each listed function has its own sums rerouted.
"""

from functools import partial
from typing import Any

from ...backend import sums
from ...patching.patches import Patch
from ...patching.rewriting import reroute_calls
from ..hook import Part


def in_fixed_order(functions: str, module: Any) -> list[Patch]:
    """`functions` are names in the module, with spaces between them."""
    return [
        reroute_calls(module, name, tuple(sums.REPLACEMENTS), sums.call_in_fixed_order)
        for name in functions.split()
    ]


def parts(functions_by_module: dict[str, str]) -> list[Part]:
    return [
        Part(module, partial(in_fixed_order, functions))
        for module, functions in functions_by_module.items()
    ]
