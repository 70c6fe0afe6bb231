"""Each of Thinc's layers that computes, forward and backward."""

import pickle
from functools import partial

import cloudpickle
import numpy
from thinc import api as thinc

from ..known_answers import noise, with_noise

DENSE = (
    *("ClippedLinear", "Dish", "Gelu", "HardSigmoid", "HardSwish", "HardSwishMobilenet"),
    *("HardTanh", "Linear", "Maxout", "Mish", "Relu", "ReluK", "Sigmoid", "Softmax", "Softmax_v2"),
    "Swish",
)
ROWS = 150  # Enough for a pairwise sum to differ from a running one.
LENGTHS = numpy.array([100, 1, 49], "i")


def _gradient_for(Y):
    if isinstance(Y, thinc.Ragged):
        return thinc.Ragged(_gradient_for(Y.data), Y.lengths)
    return noise(*Y.shape, seed=9)


def _run(build, X, dY=None, backward=True):
    model = with_noise(build().initialize())
    Y, backprop = model(X, is_train=True)
    if not backward:
        cloudpickle.dumps(backprop)
        return Y
    dX = backprop(_gradient_for(Y) if dY is None else dY)
    gradients = [node.get_grad(name) for node in model.walk() for name in node.grad_names]
    return Y, dX, gradients, model.predict(X)


def _pickled_callback(build, X, dumps):
    Y, backprop = with_noise(build().initialize()).begin_update(X)
    return cloudpickle.loads(dumps(backprop))(_gradient_for(Y))


def _lstm_callback_survives_pickling():
    model = with_noise(thinc.with_padded(thinc.LSTM(4, 3, bi=True)).initialize())
    Ys, backprop = model.begin_update([noise(5, 3), noise(2, 3)])
    twin = cloudpickle.loads(cloudpickle.dumps(backprop))
    return [numpy.array_equal(*pair) for pair in zip(twin(Ys), backprop(Ys))]


def cases():

    X, keys = noise(ROWS, 19), numpy.arange(ROWS, dtype="uint64") * numpy.uint64(2**40 + 1)
    ragged, features = thinc.Ragged(X, LENGTHS), (keys, noise(ROWS), numpy.ones(ROWS, "i"))
    table = {}
    for width in (1, 19):
        for name in DENSE:
            table[f"{name} {width}"] = partial(getattr(thinc, name), nO=width, nI=19), X
        for name in ("SparseLinear", "SparseLinear_v2"):
            table[f"{name} {width}"] = partial(getattr(thinc, name), width, 64), features
        table[f"HashEmbed {width}"] = partial(thinc.HashEmbed, width, 7, seed=1), keys
        table[f"Embed {width}"] = partial(thinc.Embed, width, 7), (keys % 7).astype("i")
        table[f"LayerNorm {width}"] = partial(thinc.LayerNorm, width), noise(ROWS, width)
    for name in ("sum", "mean", "max", "first", "last"):
        table[f"reduce_{name}"] = getattr(thinc, f"reduce_{name}"), ragged
    norm = partial(thinc.LayerNorm, 19)
    table |= {
        "MultiSoftmax": (partial(thinc.MultiSoftmax, (9, 12), 19), X),
        "Logistic": (thinc.Logistic, X),
        "sigmoid_activation": (thinc.sigmoid_activation, X),
        "softmax_activation": (thinc.softmax_activation, X),
        "expand_window": (partial(thinc.expand_window, 2), X),
        "CauchySimilarity": (partial(thinc.CauchySimilarity, 19), (X, X[::-1].copy())),
        "ParametricAttention": (partial(thinc.ParametricAttention, 19), ragged),
        "ParametricAttention_v2": (partial(thinc.ParametricAttention_v2, nO=19), ragged),
        "LayerNorm of a cube": (norm, noise(3, 40, 19), None, False),
        "LayerNorm of a deep column": (partial(thinc.LayerNorm, 1), noise(3, 200, 1), None, False),
        "LayerNorm of a turned cube": (norm, noise(3, 19, 200).swapaxes(1, 2), None, False),
        "LayerNorm with one gain": (partial(thinc.LayerNorm, 1), X, None, False),
        "LayerNorm of float64": (norm, X.astype("d")),
        "LayerNorm with a float64 gradient": (norm, X, X.astype("d")),
        "LayerNorm with one row of gradient": (norm, X, X[:1]),
    }
    for name, arguments in table.items():
        yield f"layer {name}", partial(_run, *arguments)
    for name in ("Linear 1", "Mish 19", "LayerNorm 19", "SparseLinear 19", "HashEmbed 19"):
        dumps = pickle.dumps if name.startswith("Sparse") else cloudpickle.dumps
        yield f"callback {name}", partial(_pickled_callback, *table[name], dumps)
    yield "callback LSTM", _lstm_callback_survives_pickling
