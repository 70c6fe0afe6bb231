"""A model with what makes restoring hard: a seed from its node id, and a shared layer.

THINC_ENDIAN_SAFE=on python -m support.weight_cases save|load FOLDER    in every writable format
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy
import pytest
from thinc import api as thinc

from thinc_endian_safe import load_weights, read_weights, save_weights

from .known_answers import digest, noise, with_noise

IDS = numpy.array([3, 2**40, 2**63 + 9, 17], "uint64")
SUFFIXES = [".safetensors", ".npz", ".npy", ".msgpack", ".h5"]


def needs(library):
    return pytest.mark.skipif(not find_spec(library), reason=f"{library} is not installed")


WRITABLE = [pytest.param(s, marks=needs("h5py")) if s == ".h5" else s for s in SUFFIXES]


def network():
    twice = thinc.Relu(4, 4, dropout=0.2)
    return thinc.chain(thinc.HashEmbed(4, 11), twice, twice, thinc.Linear(2, 4))


def trained():
    model = with_noise(network().initialize())
    model.layers[0].attrs["seed"] = 2**31 + 5
    return model


def scheduled_adam():
    return thinc.Adam(thinc.decaying(0.1, 0.3), L2=0.01)


def train(model, optimizer, steps):
    for _ in range(steps):
        guesses, backprop = model.begin_update(IDS)
        backprop(guesses - noise(4, 2))
        model.finish_update(optimizer)
        optimizer.step_schedules()


def snapshot(model, optimizer=None):
    """Everything that a failed load must leave alone."""
    layers = [[node.to_bytes(), repr(node.attrs)] for node in model.walk()]
    return [
        layers,
        optimizer and [repr(optimizer.mom1), dict(optimizer.nr_update), optimizer.learn_rate],
    ]


def future(model, optimizer):
    """A digest of the weights and averages after some more training."""
    train(model, optimizer, 3)
    keys = [(node, name) for node in model.walk() for name in node.param_names]
    averages = [optimizer.averages[node.id, name] for node, name in keys]
    return digest(model.predict(IDS), *(node.get_param(name) for node, name in keys), *averages)


def save(path):
    thinc.fix_random_seed(0)
    model, optimizer = trained(), scheduled_adam()
    train(model, optimizer, 4)
    model.layers[3].inc_grad("b", noise(2))  # Still pending when the model is saved.
    save_weights(model, path, optimizer=optimizer, step=4)
    return future(model, optimizer)


def load(path):
    model, optimizer = network(), scheduled_adam()
    assert load_weights(model, path, optimizer=optimizer) == []
    return future(model, optimizer)


if __name__ == "__main__":
    found = {}
    for suffix in SUFFIXES:
        path = Path(sys.argv[2], f"format-1{suffix}")
        outcome = {"save": save, "load": load}[sys.argv[1]](path)
        found[suffix] = [outcome, {name: digest(a) for name, a in read_weights(path).items()}]
    json.dump(found, sys.stdout, sort_keys=True)
