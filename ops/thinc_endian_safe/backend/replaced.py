"""The methods that the backend computes in its own way, each compared with Thinc's on a sample.

The backward pass of the LSTM is absent: ours is the gradient of the forward pass, and Thinc's not.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy

from ..patching.attempts import fault_of
from .samples import agree, wave


def _spread() -> Any:
    """From near zero to past the places where Thinc clips and has thresholds."""
    sizes = numpy.array([0, 1e-3, 0.3, 0.9, 1.7, 3, 6, 12, 19, 21], "f")
    return numpy.stack([sizes, -sizes])


def _keys() -> Any:
    """Each reads the same in both byte orders, so the ngrams hook has no say."""
    return numpy.array([1, 7, 200], "uint64") * numpy.uint64(0x0101010101010101)


def _adam(ops: Any) -> Any:
    weights, gradient, mom1, mom2 = wave(4, 6) * numpy.array([[1], [1e-3], [1e-3], [1e-3]], "f")
    return ops.adam(weights, gradient, mom1, mom2 * mom2, 0.9, 0.99, 1e-4, 0.1)


def _scatter_add(ops: Any) -> Any:
    ops.scatter_add(table := wave(3, 4), numpy.array([2, 0, 2], "i"), wave(3, 4)[::-1].copy())
    return table


def _lstm_arguments() -> Any:
    """Two layers of width 2, in both directions."""
    count = 2 * 4 * 2 * (3 + 2 + 2) + 2 * 4 * 2 * (4 + 2 + 2)
    start, sizes = wave(2, 2, 2), numpy.array([2, 2, 1], "i")
    return wave(count), start, start[::-1].copy(), wave(5, 3), sizes


SAMPLES: dict[str, Callable[[Any], Any]] = {
    "gemm": lambda ops: [
        ops.gemm(wave(2, 3), wave(3, 4)),
        ops.gemm(wave(3, 2), wave(4, 3), trans1=True, trans2=True),
    ],
    "hash": lambda ops: ops.hash(_keys() + numpy.uint64(3), 11),
    "ngrams": lambda ops: ops.ngrams(2, _keys()),
    "gather_add": lambda ops: ops.gather_add(wave(4, 3), numpy.array([[0, 3], [2, 2]], "i")),
    "scatter_add": _scatter_add,
    "maxout": lambda ops: ops.maxout(wave(3, 4, 3).round()),  # With ties.
    "adam": _adam,
    "clip_gradient": lambda ops: [ops.clip_gradient(wave(6), limit) for limit in (0.5, 9.0)],
    "sigmoid": lambda ops: numpy.log(ops.sigmoid(_spread())),
    "erf": lambda ops: ops.erf(_spread()),
    "backprop_gelu": lambda ops: ops.backprop_gelu(wave(2, 10), _spread()),
    "backprop_dish": lambda ops: ops.backprop_dish(wave(2, 10), _spread()),
    "mish": lambda ops: [ops.mish(_spread()), ops.mish(_spread(), threshold=0.5)],
    "backprop_mish": lambda ops: ops.backprop_mish(wave(2, 10), _spread()),
    "softmax": lambda ops: [
        numpy.log(ops.softmax(_spread())),
        ops.softmax(wave(2, 3), axis=0, temperature=2.0),
        (ops.softmax(kept := wave(2, 3), inplace=True), kept),
    ],
    "backprop_softmax": lambda ops: [
        ops.backprop_softmax(wave(2, 3), wave(3, 2).T, **options)
        for options in ({}, {"axis": 0, "temperature": 2.0})
    ],
    "softmax_sequences": lambda ops: numpy.log(
        ops.softmax_sequences(_spread().reshape(5, 4), numpy.array([2, 3], "i"))
    ),
    "reduce_mean": lambda ops: ops.reduce_mean(wave(5, 2), numpy.array([2, 0, 3], "i")),
    "lstm_forward_training": lambda ops: ops.lstm_forward_training(*_lstm_arguments())[0],
    "lstm_forward_inference": lambda ops: ops.lstm_forward_inference(*_lstm_arguments()),
}


def upstream_changes(ours: Any) -> list[str]:
    """The methods for which the installed Thinc means something else than the backend does."""
    from thinc.backends import NumpyOps

    def agrees(sample: Callable[[Any], Any]) -> bool:
        with numpy.errstate(all="ignore"):
            return agree(sample(NumpyOps()), sample(ours))

    wrong = "computes something else than the backend"
    faults = {name: fault_of(partial(agrees, sample), wrong) for name, sample in SAMPLES.items()}
    return [
        f"NumpyOps.{name} {fault if fault == wrong else f'cannot be compared: {fault}'}"
        for name, fault in faults.items()
        if fault
    ]
