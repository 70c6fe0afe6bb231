"""Small inputs on which upstream's arithmetic and ours are compared. None is drawn at random."""

import math
from typing import Any

import numpy

# Above what another order of operations costs on these inputs, which is about 1e-7.
TOLERANCE = 1e-5


def wave(*shape: int) -> Any:
    """Float32 between -1 and 1, in no order."""
    steps = numpy.arange(math.prod(shape), dtype="d") + sum(shape)
    return numpy.sin(steps * steps).astype("f").reshape(shape)


def agree(theirs: Any, ours: Any, tolerance: float = TOLERANCE) -> bool:
    """Of two numbers or arrays, or of lists and tuples of those."""
    if isinstance(theirs, (list, tuple)):
        pairs = zip(theirs, ours)
        return len(theirs) == len(ours) and all(agree(*pair, tolerance) for pair in pairs)
    theirs, ours = numpy.asarray(theirs), numpy.asarray(ours)
    if theirs.shape != ours.shape or theirs.dtype.kind != ours.dtype.kind:
        return False
    if theirs.dtype.kind != "f":
        return bool((theirs == ours).all())
    return bool((abs(theirs - ours) <= tolerance * (abs(theirs) + 0.1)).all())
