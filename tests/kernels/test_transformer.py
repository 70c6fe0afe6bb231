"""The encoder's kernels: their bits against the written order, and their values against float64."""

import math

import numpy
import pytest

from support import references
from support.helpers import same_bits
from support.known_answers import noise
from thinc_endian_safe import _kernels

F = numpy.float32


def row_sums(X):
    return numpy.array([[references.pairwise_sum(row)] for row in X], "f")


@pytest.mark.parametrize("width", [1, 7, 12, 200])
def test_layer_norm_with_an_epsilon(ops, width):
    X, (G, b) = noise(3, width), noise(2, width, seed=2)
    centred = X - row_sums(X) / F(width)
    scale = F(1) / numpy.sqrt(row_sums(centred * centred) / F(width) + F(1e-5))
    rng = numpy.random.RandomState(width)
    arguments = [references.disguise(rng, each) for each in (X, G, b)]
    same_bits(_kernels.layer_norm(*arguments, 1e-5)[0], centred * scale * G + b)


def test_activations_are_near_the_exact_functions(ops):
    X = numpy.array([*numpy.linspace(-9, 9, 181), -1e4, 1e4, 1e-20], "f")
    x = X.astype("d")
    approximate = x / 2 * (1 + numpy.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    for kernel, exact in [
        (_kernels.gelu, [each / 2 * (1 + math.erf(each / math.sqrt(2))) for each in x]),
        (_kernels.gelu_tanh, approximate),
        (_kernels.tanh, numpy.tanh(x)),
    ]:
        numpy.testing.assert_allclose(kernel(X), exact, rtol=3e-7, atol=5e-7)


def attention(QKV, is_key, heads):
    mixed = []
    for q, k, v in zip(*(numpy.hsplit(part, heads) for part in numpy.hsplit(QKV, 3))):
        scores = references.gemm(q, k[is_key].T) * (F(1) / numpy.sqrt(F(q.shape[1])))
        powers = _kernels.exp(scores - scores.max(axis=1, keepdims=True))
        mixed.append(references.gemm(powers / row_sums(powers), v[is_key]))
    return numpy.hstack(mixed)


@pytest.mark.parametrize("heads, head_width", [(1, 1), (3, 5), (2, 32)])
def test_attention_sees_only_the_keys_of_its_own_sequence(ops, heads, head_width):
    lengths = [1, 19, 0, 4]
    QKV, is_key = noise(24, 3 * heads * head_width) * F(3), numpy.arange(24) % 5 != 3
    parts = [slice(0, 1), slice(1, 20), slice(20, 24)]
    expected = numpy.vstack([attention(QKV[part], is_key[part], heads) for part in parts])
    same_bits(_kernels.attend(QKV, lengths, is_key, heads), expected)


def test_a_sequence_without_keys_attends_to_all_alike(ops):
    QKV = noise(4, 12)
    expected = numpy.tile(QKV[:, 8:].mean(axis=0), (4, 1))
    numpy.testing.assert_allclose(_kernels.attend(QKV, [4], [False] * 4, 2), expected, atol=1e-6)


@pytest.mark.parametrize(
    "width, lengths, keys, heads",
    [(12, [4], 4, 3), (12, [4], 4, 0), (0, [4], 4, 1), (12, [5], 4, 2), (12, [4], 3, 2)],
)
def test_attention_refuses_sizes_that_do_not_fit(width, lengths, keys, heads):
    with pytest.raises((ValueError, IndexError)):
        _kernels.attend(numpy.zeros((4, width), "f"), lengths, [True] * keys, heads)
