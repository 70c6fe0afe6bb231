"""What the hooks' known answers and samples are made of."""

import copyreg
import io
import pickle
from collections.abc import Callable
from typing import Any

import numpy

from .. import backend
from ..backend.samples import wave
from ..byteorder import FOREIGN, PREFIX
from ..patching import attempts

_NUMBERS = [[1.5, -2.25], [3.125, 1000.0]]

# The dimensions of each parameter. Thinc's initialisers would draw random numbers.
_SHAPES = {
    "": {"W": "nO nI", "b": "nO", "E": "nV nO", "Q": "nO"},  # For any other kind of layer.
    "cauchy_similarity": {"W": "nI"},
    "layernorm": {"G": "nI", "b": "nI"},
    "maxout": {"W": "nO nP nI", "b": "nO nP"},
    "precomputable_affine": {"W": "nF nO nP nI", "b": "nO nP", "pad": "1 nF nO nP"},
    "sparse_linear": {"W": "length", "b": "nO"},
    "static_vectors": {"W": "nO nM"},
}


def numbers(order: str = FOREIGN) -> Any:
    return numpy.array(_NUMBERS, PREFIX[order] + "f4")


def are_native(array: Any) -> bool:
    """Whether these are the `numbers`, in this host's order."""
    return array.dtype.isnative and array.tolist() == _NUMBERS


def are_little(array: Any) -> bool:
    return array.dtype.str == "<f4" and array.tolist() == _NUMBERS


def cross_in_a_pickle(
    hook: str,
    hold: Callable[[Any], Any],
    take: Callable[[Any], Any],
    reduce: Callable[[Any], Any] = lambda holder: holder.__reduce_ex__(5),
) -> bool:
    """Whether an object that holds an array is pickled little-endian, and unpickled native."""

    def pickled(array: Any) -> bytes:
        holder, pickler = hold(array), pickle.Pickler(file := io.BytesIO(), 5)
        # In upstream's own way, though another library may have registered another.
        pickler.dispatch_table = {**copyreg.dispatch_table, type(holder): reduce}
        pickler.dump(holder)
        return file.getvalue()

    from_elsewhere = attempts.trying(hook, pickled, numbers())
    is_little = numbers("little").tobytes() in pickled(numbers().astype("f"))
    return is_little and are_native(take(pickle.loads(from_elsewhere)))


def ready(model: Any, **missing_dims: int) -> Any:
    """The model, on the backend and with weights."""
    ops = backend.EndianSafeOps()
    for place, layer in enumerate(model.walk()):
        layer.ops = ops
        for name in layer.param_names:
            dims = _SHAPES.get(layer.name, _SHAPES[""])[name]
            for dim in dims.split():
                if layer.has_dim(dim) is None:
                    layer.set_dim(dim, missing_dims[dim])
            shape = [1 if dim == "1" else layer.get_dim(dim) for dim in dims.split()]
            layer.set_param(name, numpy.roll(wave(*shape), place))
    return model


def ragged(data: Any, *lengths: int) -> Any:
    from thinc.types import Ragged

    return Ragged(data, numpy.array(lengths, "i"))


def predicting(scores: Any) -> Any:
    """A component's model, which gives these scores for any input."""
    from thinc.model import Model

    return ready(Model("known", lambda model, X, is_train: (scores, lambda dY: X)))


def docs(*texts: str) -> list[Any]:
    """With one vocabulary, in which the words a, b and c have vectors of width 4."""
    from spacy.tokens import Doc
    from spacy.vectors import Vectors
    from spacy.vocab import Vocab

    vocab = Vocab()
    vocab.vectors = Vectors(strings=vocab.strings, data=wave(3, 4), keys=["a", "b", "c"])
    return [Doc(vocab, words=text.split()) for text in texts]
