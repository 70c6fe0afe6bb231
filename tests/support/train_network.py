"""Trains a plain Thinc model with the given seed, and prints a digest of its file."""

import hashlib
import sys

import numpy
from thinc import api as thinc

from .known_answers import noise


def train(seed):
    thinc.fix_random_seed(seed)
    Xs = [noise(length, 6, seed=length, scale=4) for length in (9, 3, 12, 7, 1, 5, 11, 4, 8)]
    truth = numpy.array([[(-1) ** i] for i in range(len(Xs))], "f") * 3
    model = thinc.chain(
        thinc.with_padded(thinc.LSTM(12, 6, bi=True, depth=2)),
        thinc.with_array(
            thinc.chain(thinc.Mish(16, 12, normalize=True), thinc.Gelu(16, 16, dropout=0.2))
        ),
        thinc.list2ragged(),
        thinc.ParametricAttention(16),
        thinc.ParametricAttention_v2(key_transform=thinc.Swish(16, 16), nO=16),
        thinc.reduce_mean(),
        thinc.LayerNorm(16),
        thinc.Linear(1, 16, init_W=thinc.glorot_uniform_init),
    ).initialize(X=Xs, Y=truth)
    optimizer, loss, losses = thinc.Adam(0.01, grad_clip=0.1), thinc.L2Distance(), []
    for _ in range(25):
        guesses, backprop = model.begin_update(Xs)
        gradient, value = loss(guesses, truth)
        backprop(gradient)
        model.finish_update(optimizer)
        losses.append(float(value))
    assert losses[-1] < losses[0] / 2, losses
    with model.use_params(optimizer.averages):
        return hashlib.sha256(model.to_bytes() + repr(losses).encode()).hexdigest()


if __name__ == "__main__":
    print(train(int(sys.argv[1])))
