"""Seeded calls of every Ops method, layer and architecture, to compare with stock's results.

Stock APIs only. `python -m support.differential FILE` writes what this interpreter gives.
"""

import numpy

REFUSED = numpy.array("refused")
# docs/reference/arithmetic.md says why these are not stock's bits. They must still be close.
INEXACT = ("clip_gradient", "gelu_approx", "backprop_gelu_approx", "sechsq", "logloss")


def load(path):
    """Each case's arrays, by the case's name."""
    cases = {}
    with numpy.load(path) as stored:
        for key in stored:
            cases.setdefault(key.rpartition("#")[0], []).append(stored[key])
    return cases


def departures(ours, stock, exact):
    """The cases that stock accepts, and that we refuse or answer otherwise."""
    assert ours.keys() == stock.keys()
    return [
        name
        for name, expected in stock.items()
        if not (len(expected) == 1 and numpy.array_equal(expected[0].astype(str), REFUSED))
        and not _agree(ours[name], expected, exact and _can_be_exact(name))
    ]


def _can_be_exact(name):
    # Only float32 has our kernels. Other types run NumPy's, which depend on the CPU.
    is_mixed_mish = name == "backprop_mish float32 5"  # With a float64 gradient.
    return name.split()[0] not in INEXACT and "float64" not in name and not is_mixed_mish


def _agree(ours, stock, exact):
    if [(a.shape, a.dtype.name) for a in ours] != [(a.shape, a.dtype.name) for a in stock]:
        return False
    return all(
        numpy.allclose(a, b, rtol=1e-3, atol=1e-4, equal_nan=True)
        if a.dtype.kind == "f" and not exact
        else numpy.array_equal(a, b, equal_nan=a.dtype.kind == "f")
        for a, b in zip(ours, stock)
    )
