# One direction of one LSTM layer. kernels/ops/lstm.h describes the layout.


@cython.final
cdef class LstmPass:
    """Runs forward when it is made, and keeps what `backprop` needs."""

    cdef es_lstm_args args
    cdef Array sizes, weights
    cdef readonly object gates, cells, hidden, previous_hidden, previous_cells

    def __init__(self, projected, Wh, bias, size_at_t, h0, c0, bint reverse):
        self.weights = readable(Wh, FLOAT32, "Wh", 2)
        cdef size width = self.weights.dim(1)
        cdef Array gates = hold(readable(projected, FLOAT32, "projected", 2).array.copy())
        cdef Array unit_bias = readable(bias, FLOAT32, "bias")
        check_shape(self.weights.array, (4 * width, width), "Wh")
        check_shape(gates.array, (gates.dim(0), 4 * width), "projected")
        check_shape(unit_bias.array, (4 * width,), "bias")
        self.sizes = sequence_lengths(numpy.array(size_at_t), gates.dim(0))
        self.gates = gates.array
        self.cells, self.hidden, self.previous_hidden, self.previous_cells = empty(
            (4, gates.dim(0), width), FLOAT32
        )
        self.args = es_lstm_args(
            <int64_t *>self.sizes.view.buf, self.sizes.dim(0), gates.dim(0), width, reverse,
            self.weights.floats(), gates.floats(), hold(self.cells).floats(),
            hold(self.previous_hidden).floats(), hold(self.previous_cells).floats(), NULL, NULL,
        )
        cdef Array hidden = self.state(h0), cell = self.state(c0), y = hold(self.hidden)
        self.args.hidden, self.args.cell = hidden.floats(), cell.floats()
        with nogil:
            kernels.lstm(&self.args, unit_bias.floats(), y.floats())

    cdef Array state(self, start):
        cdef Array rows = allocate((self.sizes.array.max(initial=0), self.args.width))
        rows.array[...] = start
        return rows

    def backprop(self, dY):
        """The gradient of the gates before their activation."""
        cdef Array dy = readable(dY, FLOAT32, "dY")
        check_shape(dy.array, self.hidden.shape, "dY")
        cdef Array d_gates = allocate(self.gates.shape)
        cdef Array hidden = self.state(0), cell = self.state(0)
        cdef es_lstm_args args = self.args
        args.hidden, args.cell = hidden.floats(), cell.floats()
        with nogil:
            kernels.backprop_lstm(&args, dy.floats(), d_gates.floats())
        return d_gates.array
