"""Methods in which stock NumpyOps is right on every host, and so is the reference."""

import numpy
import pytest
from thinc.api import NumpyOps

from support.helpers import same_bits
from support.known_answers import noise
from support.references import WRITABLE_LAYOUTS, disguise, read_only

STOCK = NumpyOps()


@pytest.mark.parametrize("pieces", [1, 2, 3, 4, 7])
def test_maxout_with_ties_and_nan(ops, pieces):
    rng = numpy.random.RandomState(pieces)
    for shape in [(0, 3), (1, 1), (5, 37)]:
        X = rng.choice([-1, -0.0, 0, 2, numpy.nan], (*shape, pieces)).astype("f")
        for ours, stock in zip(ops.maxout(disguise(rng, X)), STOCK.maxout(X)):
            same_bits(ours, stock)


@pytest.mark.parametrize("reach", [0, 1, 2, 5])
def test_seq2col_and_its_gradient(ops, reach):
    rng = numpy.random.RandomState(reach)
    for _ in range(12):
        lengths, width = rng.randint(0, 6, rng.randint(4)).astype("i"), rng.choice([1, 5, 33])
        given = lengths if rng.randint(3) else None
        X, dY = noise(lengths.sum(), width), noise(lengths.sum(), width * (2 * reach + 1))
        for name, array in (("seq2col", X), ("backprop_seq2col", dY)):
            ours = getattr(ops, name)(disguise(rng, array), reach, lengths=given)
            same_bits(ours, getattr(STOCK, name)(array, reach, lengths=given))
    same_bits(ops.seq2col(X, 1, lengths=lengths.tolist()), STOCK.seq2col(X, 1, lengths=lengths))


@pytest.mark.parametrize("name", ["seq2col", "backprop_seq2col"])
@pytest.mark.parametrize("reach, lengths", [(1, [4]), (1, [2]), (1, [-1, 4]), (-1, [3])])
def test_seq2col_refuses_lengths_that_do_not_fit(ops, name, reach, lengths):
    with pytest.raises((AssertionError, ValueError)) as stock:
        getattr(STOCK, name)(noise(3, 3), reach, lengths=numpy.array(lengths, "i"))
    with pytest.raises(stock.type) as ours:
        getattr(ops, name)(noise(3, 3), reach, lengths=numpy.array(lengths))
    assert str(ours.value) == str(stock.value)


def test_update_averages(ops):
    rng = numpy.random.RandomState(0)
    for step in (1, 7, 10**6):
        ours, stock = disguise(rng, noise(3, 23), WRITABLE_LAYOUTS), noise(3, 23)
        ops.update_averages(ours, noise(3, 23, seed=1), step)
        STOCK.update_averages(stock, noise(3, 23, seed=1), step)
        same_bits(ours.astype("f"), stock)


def test_float64_goes_to_stock(ops):
    X = noise(2, 3, 2).astype("d") / 3
    same_bits(ops.maxout(X=X)[0], X.max(axis=2))


# Powers of two: only then does stock's mean, which is fused on s390x, round as on x86.
LENGTHS, WHICH = numpy.array([1, 4], "i"), numpy.array([[0, 0, 0], [2, 0, 1]], "i")
STOCKS_OWN_LOOPS = {
    "relu": [noise(4, 3)],
    "backprop_relu": [noise(4, 3), noise(4, 3, seed=1)],
    "backprop_maxout": [noise(2, 3), WHICH, 3],
    **dict.fromkeys(["reduce_sum", "reduce_mean", "reduce_max"], (noise(5, 3), LENGTHS)),
    **dict.fromkeys(["backprop_reduce_sum", "backprop_reduce_mean"], (noise(2, 3), LENGTHS)),
    "backprop_reduce_max": [noise(2, 3), WHICH, LENGTHS],
}


@pytest.mark.parametrize("dtype", ["f", "d"])
@pytest.mark.parametrize("name", STOCKS_OWN_LOOPS)
def test_stocks_own_loops_take_any_layout_and_index_type(ops, name, dtype):
    def given(value, rng=None):
        if not isinstance(value, numpy.ndarray):
            return value
        if value.dtype.kind == "f":
            return disguise(rng, value.astype(dtype)) if rng else value.astype(dtype)
        return disguise(rng, value.astype(rng.choice(list("bHiqQ")))) if rng else value

    rng, arguments = numpy.random.RandomState(0), STOCKS_OWN_LOOPS[name]
    expected = getattr(STOCK, name)(*map(given, arguments))
    for _ in range(10):
        same_bits(getattr(ops, name)(*(given(each, rng) for each in arguments)), expected)


def test_in_place_reaches_a_strided_array_and_only_that(ops):
    X = -numpy.ones((2, 4), "f")
    view = X[:, ::2]
    assert ops.relu(view, inplace=True) is view and X.tolist() == [[0, -1, 0, -1]] * 2
    with pytest.raises(ValueError, match="read-only"):
        ops.relu(read_only(X), inplace=True)
    with pytest.raises(IndexError, match="32 bits"):
        ops.reduce_sum(X, numpy.array([2**32 + 2]))


def test_adam_refuses_a_read_only_moment_before_it_writes(ops):
    weights = noise(5)
    with pytest.raises(ValueError, match="mom2 is read-only"):
        ops.adam(weights, noise(5), noise(5), read_only(noise(5)), 0.9, 0.99, 1e-8, 0.1)
    same_bits(weights, noise(5))
