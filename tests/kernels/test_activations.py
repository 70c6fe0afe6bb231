import numpy
import pytest

from support.helpers import KNOWN, same_bits
from support.known_answers import digest, exp_inputs, noise
from support.references import LAYOUTS, pairwise_sum
from thinc_endian_safe import _kernels
from thinc_endian_safe.backend import sums


def test_exp_has_the_values_of_numpys_avx2_exp(ops):
    assert digest(_kernels.exp(exp_inputs())) == KNOWN["exp"]
    special = numpy.array([numpy.inf, -numpy.inf, numpy.nan, 89, -104, -103], "f")
    same_bits(
        _kernels.exp(special), numpy.array([numpy.inf, 0, numpy.nan, numpy.inf, 0, 1e-45], "f")
    )


@pytest.mark.parametrize("name", ["sigmoid", "softmax", "erf", "gelu", "mish", "swish"])
def test_any_layout_and_empty_input(ops, name):
    function, X = getattr(ops, name), noise(5, 19, scale=4)
    for layout in LAYOUTS:
        same_bits(function(layout(X)).astype("f"), function(X))
    assert function(noise(0, 3)).shape == (0, 3)


@pytest.mark.parametrize("name", ["sigmoid", "mish", "gelu"])
def test_inplace_writes_through_a_view(ops, name):
    X, function = noise(4, 6), getattr(ops, name)
    expected = X.copy()
    expected[:, ::2] = function(X[:, ::2])
    function(X[:, ::2], inplace=True)
    same_bits(X, expected)


@pytest.mark.parametrize("count", [0, 1, 31, 32, 4096, 4097, 9001])
def test_clip_gradient_scales_to_the_threshold(ops, count):
    gradient = noise(count) + numpy.float32(2)
    norm = numpy.linalg.norm(gradient.astype("d"))
    same_bits(ops.clip_gradient(gradient.copy(), norm * 1.01), gradient)
    numpy.testing.assert_allclose(ops.clip_gradient(gradient.copy(), norm / 4), gradient / 4, 1e-6)


def test_sums_are_pairwise_along_the_innermost_axis_and_in_order_along_others(ops):
    X = noise(150, 140)
    same_bits(sums.total(X, 1), [pairwise_sum(row) for row in X])
    same_bits(sums.total(X.T, 0, keepdims=True), [[pairwise_sum(row) for row in X]])
    same_bits(sums.total(X[:, :1].copy(), 0), [pairwise_sum(X[:, 0])])
    same_bits(sums.total(X[:9]), pairwise_sum(X[:9].ravel()))
    same_bits(sums.total(X, 0), sum(X))


def test_other_reductions_pass_through():
    X = noise(3, 4)
    assert sums.call_in_fixed_order(numpy.arange(4).sum) == 6
    assert sums.call_in_fixed_order(X.sum, dtype="d").dtype == "d"
    same_bits(sums.call_in_fixed_order(numpy.linalg.norm, X, 1), numpy.linalg.norm(X, 1))
