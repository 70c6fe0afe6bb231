"""For code that sums plain arrays, where no ops class sees it.

NumPy must stay as it is for everyone else, so each listed module has its own sums rerouted. The
rest is still upstream's code, so these parts follow any change to it and need no sample.
"""

from ...backend import sums
from ...patching.rewriting import reroute
from ..hook import Part

IN_FIXED_ORDER = reroute(sums.METHODS, sums.call_in_fixed_order)


def parts(*modules: str) -> list[Part]:
    return [Part(module, [IN_FIXED_ORDER]) for module in modules]
