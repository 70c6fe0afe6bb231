"""What the hooks' known answers and samples are made of."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy

from .. import backend
from ..backend.samples import wave
from ..byteorder import FOREIGN, PREFIX
from ..patching import trials

_NUMBERS = [[1.5, -2.25], [3.125, 1000.0]]

# The dimensions of each parameter. Thinc's initialisers would draw random numbers.
_SHAPES = {
    "hashembed": {"E": "nV nO"},
    "layernorm": {"G": "nI", "b": "nI"},
    "linear": {"W": "nO nI", "b": "nO"},
    "maxout": {"W": "nO nP nI", "b": "nO nP"},
    "precomputable_affine": {"W": "nF nO nP nI", "b": "nO nP", "pad": "1 nF nO nP"},
    "static_vectors": {"W": "nO nM"},
}


def numbers(order: str = FOREIGN) -> Any:
    return numpy.array(_NUMBERS, PREFIX[order] + "f4")


def are_native(array: Any) -> bool:
    """Whether these are the `numbers`, in this host's order."""
    return array.dtype.isnative and array.tolist() == _NUMBERS


def are_little(array: Any) -> bool:
    return array.dtype.str == "<f4" and array.tolist() == _NUMBERS


def cross_in_a_pickle(hook: str, hold: Callable[[Any], Any], take: Callable[[Any], Any]) -> bool:
    """Whether an object that holds an array is pickled little-endian, and unpickled native."""
    with trials.trying(hook):
        from_elsewhere = pickle.dumps(hold(numbers()), 5)
    from_here = pickle.dumps(hold(numbers().astype("f")), 5)
    is_little = numbers("little").tobytes() in from_here
    return is_little and are_native(take(pickle.loads(from_elsewhere)))


def ready(model: Any, **missing_dims: int) -> Any:
    """The model, on the backend and with weights."""
    ops = backend.EndianSafeOps()
    for place, layer in enumerate(model.walk()):
        layer.ops = ops
        for name, dims in _SHAPES.get(layer.name, {}).items():
            for dim in dims.split():
                if layer.has_dim(dim) is None:
                    layer.set_dim(dim, missing_dims[dim])
            shape = [1 if dim == "1" else layer.get_dim(dim) for dim in dims.split()]
            layer.set_param(name, numpy.roll(wave(*shape), place))
    return model


def docs(*texts: str) -> list[Any]:
    """With one vocabulary, in which the words a, b and c have vectors of width 4."""
    from spacy.tokens import Doc
    from spacy.vectors import Vectors
    from spacy.vocab import Vocab

    vocab = Vocab()
    vocab.vectors = Vectors(strings=vocab.strings, data=wave(3, 4), keys=["a", "b", "c"])
    return [Doc(vocab, words=text.split()) for text in texts]
