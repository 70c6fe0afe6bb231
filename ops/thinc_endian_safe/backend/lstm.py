"""Thinc's stacked, and perhaps bidirectional, LSTM on our kernels.

The forward pass gives stock's values. The backward pass is the true gradient, which stock's is not.
"""

from typing import Any, NamedTuple

import numpy

from .. import _kernels
from . import sums


class _Direction:
    """One direction of one layer. It runs forward when it is made."""

    def __init__(self, X: Any, Wx: Any, *recurrence: Any) -> None:
        self.X, self.Wx, self._recurrence = X, Wx, recurrence
        self.run = _kernels.LstmPass(_kernels.gemm(X, Wx, trans2=True), *recurrence)

    def __reduce__(self) -> Any:
        return _Direction, (self.X, self.Wx, *self._recurrence)


class State(NamedTuple):
    # These three, by layer and direction, are where NumpyOps keeps them.
    hidden: Any
    gates: Any
    cells: Any
    layers: list[list[_Direction]]


def _regroup(array: Any, groups: int) -> Any:
    """Parameters are stored gate by gate, and computed with unit by unit: this turns either way."""
    return array.reshape(groups, -1, *array.shape[1:]).swapaxes(0, 1).reshape(array.shape)


def forward(params: Any, H0: Any, C0: Any, X: Any, size_at_t: Any) -> tuple[Any, State]:
    if H0.ndim != 3 or H0.shape != C0.shape or X.ndim != 2:
        raise ValueError(f"an LSTM cannot take H0 {H0.shape}, C0 {C0.shape} and X {X.shape}")
    depth, directions, width = H0.shape
    rest, X = numpy.asarray(params, "f"), numpy.asarray(X, "f")
    layers: list[list[_Direction]] = []
    for level in range(depth):
        layers.append([])
        for direction in range(directions):
            parts = []
            for shape in ((X.shape[1],), (), (width,), ()):
                count = 4 * width * (shape[0] if shape else 1)
                if len(rest) < count:
                    raise ValueError(f"{len(params)} parameters are too few for this LSTM")
                parts.append(_regroup(rest[:count].reshape(4 * width, *shape), 4))
                rest = rest[count:]
            Wx, bx, Wh, bh = parts
            # NumpyOps starts the hidden state from C0 and the cell from H0, so saved models do too.
            start = C0[level, direction], H0[level, direction]
            layers[-1].append(_Direction(X, Wx, Wh, bx + bh, size_at_t, *start, direction == 1))
        X = numpy.hstack([each.run.hidden for each in layers[-1]])
    hidden, gates, cells = (
        [[getattr(each.run, name) for each in layer] for layer in layers]
        for name in ("hidden", "gates", "cells")
    )
    return X, State(hidden, gates, cells, layers)


def backward(dY: Any, state: State) -> tuple[Any, Any]:
    gradients: list[Any] = []
    for layer in reversed(state.layers):
        dX, of_layer = numpy.zeros(layer[0].X.shape, "f"), []
        for direction, d_hidden in zip(layer, numpy.hsplit(dY, len(layer))):
            X, Wx, run = direction.X, direction.Wx, direction.run
            d_gates = run.backprop(d_hidden)
            dX += _kernels.gemm(d_gates, Wx)
            dWx, dWh = (_kernels.gemm(d_gates, x, trans1=True) for x in (X, run.previous_hidden))
            d_bias = sums.total(d_gates, 0)
            width = d_hidden.shape[1]
            of_layer += [_regroup(part, width).ravel() for part in (dWx, d_bias, dWh, d_bias)]
        gradients, dY = of_layer + gradients, dX
    return dY, numpy.concatenate(gradients)
