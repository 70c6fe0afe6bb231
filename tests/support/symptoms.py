"""For each hook, a check that fails without it. Each takes a scratch folder."""

import numpy
from thinc import api as thinc
from thinc.backends import get_array_ops

from .helpers import KNOWN, foreign, same_bits
from .known_answers import CASES, noise

SYMPTOMS = {}
ONLY_ON_BIG_ENDIAN = set()


def symptom(function):
    SYMPTOMS[function.__name__] = function
    return function


def big_endian_symptom(function):
    ONLY_ON_BIG_ENDIAN.add(function.__name__)
    return symptom(function)


@symptom
def weights(folder):
    model = thinc.SparseLinear_v2(2, 16).initialize()
    features = (numpy.array([5, 9], "uint64"), numpy.ones(2, "f"), numpy.array([2], "i"))
    model.set_param("W", noise(32))
    expected = model.predict(features)
    model.set_param("W", foreign(noise(32)))
    same_bits(model.get_param("W"), noise(32))
    same_bits(model.predict(features), expected)


@symptom
def selection(folder):
    assert thinc.get_ops("cpu").name == "endian_safe"


@symptom
def cpu_ops(folder):
    assert get_array_ops(noise(1)).name == "endian_safe"


@symptom
def layer_norm(folder):
    assert CASES["layer_norm"]() == KNOWN["layer_norm"]
    # Stock is right on x86 and with NumPy 1, but its result depends on the memory layout.
    model, X = thinc.LayerNorm(96).initialize(), noise(9, 96)
    same_bits(model.predict(numpy.asfortranarray(X)), model.predict(X))
