"""Each backward pass against finite differences of its own forward pass."""

import numpy
import pytest
from thinc import api as thinc

from support.known_answers import noise, with_noise

LENGTHS = [3, 1, 4]


def pooled(layer):
    return thinc.chain(thinc.list2ragged(), layer, thinc.ragged2list())


MODELS = {
    "layer norm": lambda: thinc.with_array(thinc.LayerNorm(6)),
    "mish": lambda: thinc.with_array(thinc.Mish(4, 6)),
    "gelu": lambda: thinc.with_array(thinc.Gelu(4, 6)),
    "swish": lambda: thinc.with_array(thinc.Swish(4, 6)),
    "sigmoid": lambda: thinc.with_array(
        thinc.chain(thinc.Linear(1, 6), thinc.sigmoid_activation())
    ),
    "softmax": lambda: thinc.with_array(thinc.softmax_activation()),
    "window": lambda: thinc.with_array(thinc.chain(thinc.expand_window(1), thinc.Maxout(2, 18))),
    "attention": lambda: pooled(thinc.ParametricAttention(6)),
    "lstm": lambda: thinc.with_padded(thinc.LSTM(3, 6)),
    "deep bidirectional lstm": lambda: thinc.with_padded(thinc.LSTM(4, 6, bi=True, depth=2)),
}


def slope(loss, array, direction, step=2e-3):
    saved = array.copy()
    array += step * direction
    ahead = loss()
    array[...] = saved - step * direction
    behind = loss()
    array[...] = saved
    return (ahead - behind) / (2 * step)


@pytest.mark.parametrize("name", MODELS)
def test_gradients_agree_with_finite_differences(ops, name):
    Xs = [noise(length, 6, seed=length) for length in LENGTHS]
    model = with_noise(MODELS[name]().initialize(X=Xs))
    Ys, backprop = model.begin_update(Xs)
    dYs = [noise(*Y.shape, seed=9) for Y in Ys]
    pairs = list(zip(Xs, backprop([dY.copy() for dY in dYs])))
    pairs += [(n.get_param(p), n.get_grad(p)) for n in model.walk() for p in n.grad_names]

    def loss():
        return sum((Y.astype("d") * dY).sum() for Y, dY in zip(model.predict(Xs), dYs))

    for seed, (array, gradient) in enumerate(pairs):
        direction = noise(*array.shape, seed=seed + 20)
        expected = slope(loss, array, direction)
        assert (gradient * direction).sum() == pytest.approx(expected, rel=5e-3, abs=1e-3)


def test_an_lstm_takes_sizes_of_any_integer_type_and_saturates_quietly(ops):
    state, X = numpy.zeros((1, 1, 2), "f"), noise(310, 2, scale=200)
    expected = ops.lstm_forward_inference(noise(48), state, state, X, [120, 100, 90])
    sizes = numpy.array([120, 100, 90], "int8")
    with numpy.errstate(all="raise"):
        Y, kept = ops.lstm_forward_training(noise(48), state, state, X, sizes)
        ops.backprop_lstm(Y, sizes, noise(48), kept)
    assert Y.tobytes() == expected.tobytes()


def test_bad_lstm_and_sparse_input_is_refused(ops):
    state, X = numpy.zeros((1, 1, 2), "f"), noise(3, 2)
    with pytest.raises(ValueError, match="too few"):
        ops.lstm_forward_inference(noise(47), state, state, X, [2, 1])
    with pytest.raises(IndexError, match="sum up"):
        ops.lstm_forward_inference(noise(48), state, state, X, [2, 2])
    with pytest.raises(IndexError, match="sum up"):
        ops.lstm_forward_inference(noise(48), state, state, X, [4, -1])
    _, kept = ops.lstm_forward_training(noise(48), state, state, X, [2, 1])
    with pytest.raises(ValueError, match="dY must have shape"):
        ops.backprop_lstm(noise(3, 1), [2, 1], noise(48), kept)
    with pytest.raises(IndexError, match="sum up"):
        thinc.SparseLinear_v2(2, 8).initialize().predict(
            (numpy.ones(2, "uint64"), noise(2), numpy.array([3], "i"))
        )
