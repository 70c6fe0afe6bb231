"""Thinc's stacked, and perhaps bidirectional, LSTM on our kernels.

The forward pass gives stock's values. The backward pass is the true gradient, which stock's is not.
"""

import operator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy

from .. import _kernels
from . import sums

_BLOCK_DEPTH = 256  # As in gemm/shape.h. Stock adds each such block's sums to the gates in turn.


class _Direction:
    """One direction of one layer. It runs forward when it is made.

    Each of the `steps` is the rows of one time step, and its row b continues sequence b. A row of
    `gates` has each unit's four gates side by side.
    """

    def __init__(self, X: Any, Wx: Any, Wh: Any, bias: Any, steps: list[slice], start: Any) -> None:
        self.X, self.Wx, self.Wh, self._steps = X, Wx, Wh, steps
        self.gates, width = _kernels.gemm(X, Wx, trans2=True), Wh.shape[1]
        states = numpy.empty((4, len(X), width), "f")
        self.hidden, self.cells, self.earlier_hidden, self._earlier_cells = states
        running = numpy.array(start, "f")[:, None].repeat(len(X), 1)
        for step in steps:
            gates = self.gates[step]
            hidden, cell = running[:, : len(gates)]
            self.earlier_hidden[step], self._earlier_cells[step] = hidden, cell
            for block in (slice(k, k + _BLOCK_DEPTH) for k in range(0, width, _BLOCK_DEPTH)):
                gates += _kernels.gemm(hidden[:, block], Wh[:, block], trans2=True)
            gates += bias
            forget, admit, output, candidate = (gates[:, gate::4] for gate in range(4))
            squashed = _kernels.tanh(candidate)
            gates[...] = _kernels.lstm_sigmoid(gates)
            candidate[...] = squashed
            cell[...] = self.cells[step] = forget * cell + admit * candidate
            hidden[...] = self.hidden[step] = _kernels.tanh(cell) * output

    def backprop(self, dY: Any) -> Any:
        """The gradient of the gates before their activation."""
        d_gates, running = numpy.empty_like(self.gates), numpy.zeros((2, *dY.shape), "f")
        for step in reversed(self._steps):
            gates, d = self.gates[step], d_gates[step]
            forget, admit, output, candidate = (gates[:, gate::4] for gate in range(4))
            d_hidden, d_cell = running[:, : len(gates)]
            squashed = _kernels.tanh(self.cells[step])
            d_hidden += dY[step]
            d_cell += d_hidden * output * (1 - squashed * squashed)
            d[:, 0::4] = d_cell * self._earlier_cells[step] * (forget * (1 - forget))
            d[:, 1::4] = d_cell * candidate * (admit * (1 - admit))
            d[:, 2::4] = d_hidden * squashed * (output * (1 - output))
            d[:, 3::4] = d_cell * admit * (1 - candidate * candidate)
            d_cell *= forget
            _kernels.gemm(d, self.Wh, d_hidden)
        return d_gates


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
    sizes = list(map(operator.index, size_at_t))
    if min(sizes, default=0) < 0 or sum(sizes) != len(X):
        raise IndexError("the sizes of the time steps must sum up to the number of rows")
    steps = [slice(end - size, end) for size, end in zip(sizes, accumulate(sizes))]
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
            in_order = steps[::-1] if direction == 1 else steps
            with numpy.errstate(all="ignore"):  # As in stock's compiled loop.
                layers[-1].append(_Direction(X, Wx, Wh, bx + bh, in_order, start))
        X = numpy.hstack([each.hidden for each in layers[-1]])
    hidden, gates, cells = (
        [[getattr(each, name) for each in layer] for layer in layers]
        for name in ("hidden", "gates", "cells")
    )
    return X, State(hidden, gates, cells, layers)


def backward(dY: Any, state: State) -> tuple[Any, Any]:
    gradients: list[Any] = []
    dY, shape = numpy.asarray(dY, "f"), numpy.hstack(state.hidden[-1]).shape
    if dY.shape != shape:
        raise ValueError(f"dY must have shape {shape}, not {dY.shape}")
    for layer in reversed(state.layers):
        dX, of_layer = numpy.zeros(layer[0].X.shape, "f"), []
        for direction, d_hidden in zip(layer, numpy.hsplit(dY, len(layer))):
            with numpy.errstate(all="ignore"):
                d_gates = direction.backprop(d_hidden)
            inputs = direction.X, direction.earlier_hidden
            dX += _kernels.gemm(d_gates, direction.Wx)
            dWx, dWh = (_kernels.gemm(d_gates, each, trans1=True) for each in inputs)
            d_bias = sums.total(d_gates, 0)
            width = d_hidden.shape[1]
            of_layer += [_regroup(part, width).ravel() for part in (dWx, d_bias, dWh, d_bias)]
        gradients, dY = of_layer + gradients, dX
    return dY, numpy.concatenate(gradients)
