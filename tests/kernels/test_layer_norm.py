import numpy
import pytest
from thinc.api import LayerNorm, NumpyOps

from support.helpers import same_bits
from support.known_answers import noise
from support.references import disguise, pairwise_sum


def normalised(row, gain, bias):
    width = numpy.float32(len(row))
    centred = row - pairwise_sum(row) / width
    variance = pairwise_sum(centred * centred) / width + numpy.float32(1e-8)
    return centred * numpy.float32(float(variance) ** -0.5) * gain + bias


def test_matches_the_reference_for_any_width_and_layout(ops):
    rng = numpy.random.RandomState(0)
    for width in [1, 2, 7, 8, 9, 16, 63, 96, 128, 129, 257, 300]:
        X, gain, bias = noise(3, width, scale=4), noise(width, seed=1), noise(width, seed=2)
        model = LayerNorm(width).initialize()
        model.set_param("G", disguise(rng, gain))
        model.set_param("b", disguise(rng, bias))
        same_bits(model.predict(disguise(rng, X)), [normalised(row, gain, bias) for row in X])


def test_empty_and_float64_batches_work(ops):
    model = LayerNorm(4).initialize()
    Y, backprop = model.begin_update(noise(0, 4))
    assert Y.shape == backprop(Y).shape == (0, 4)
    Y = model.predict(noise(2, 4).astype("d"))
    assert Y.dtype == "float64"
    numpy.testing.assert_allclose(Y, model.predict(noise(2, 4)), atol=1e-5)


def test_wrong_shapes_are_refused(ops):
    model = LayerNorm(4).initialize()
    with pytest.raises(ValueError, match="G must have shape"):
        model.predict(noise(2, 5))
    with pytest.raises(ValueError, match="dY must have shape"):
        model.begin_update(noise(2, 4))[1](noise(3, 4))
    assert not model.has_grad("G")


def test_the_gradient_keeps_the_moments_of_an_input_that_changes_later(ops):
    """Thinc's `add` changes it, in place."""

    def gradient(ops):
        (model := LayerNorm(8).initialize()).ops = ops
        _, backprop = model.begin_update(X := noise(3, 8))
        X += noise(3, 8, seed=1)
        return backprop(noise(3, 8, seed=2))

    numpy.testing.assert_allclose(gradient(ops), gradient(NumpyOps()), atol=1e-4)
