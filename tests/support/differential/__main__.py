import sys
import warnings

import numpy
from thinc.api import Padded, Ragged, fix_random_seed

from . import REFUSED, architectures, layers, ops


def arrays_in(value):
    if isinstance(value, (Ragged, Padded)):
        value = value.data, value.lengths
    if isinstance(value, (list, tuple)):
        return [array for item in value for array in arrays_in(item)]
    return [] if value is None else [numpy.array(value)]


def main(path):
    warnings.simplefilter("ignore")
    found = {}
    for module in (ops, layers, architectures):
        for name, run in module.cases():
            fix_random_seed(0)
            try:
                arrays = arrays_in(run())
            except Exception:
                arrays = [REFUSED]
            assert f"{name}#0" not in found and arrays, name
            found.update({f"{name}#{index}": array for index, array in enumerate(arrays)})
    numpy.savez(path, **found)


main(sys.argv[1])
