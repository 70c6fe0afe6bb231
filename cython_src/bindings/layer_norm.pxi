# Layer normalisation. `moments` carries each row's mean and variance to the backward pass.


cdef Array row_parameter(values, Array x, str name):
    cdef Array held = readable(values, FLOAT32, name)
    check_shape(held.array, (x.dim(1),), name)
    return held


def layer_norm(X, G, b, epsilon=None):
    """Y = (X - mean) / deviation * G + b, by row: Thinc's, or with an epsilon a transformer's"""
    cdef Array x = readable(X, FLOAT32, "X", 2), y = allocate(x.array.shape)
    cdef Array gain = row_parameter(G, x, "G"), bias = row_parameter(b, x, "b")
    cdef Array moments = allocate((x.dim(0), 2))
    cdef float own_epsilon = epsilon or 0
    cdef const float *given = NULL if epsilon is None else &own_epsilon
    with nogil:
        kernels.layer_norm(
            x.floats(), x.dim(0), x.dim(1), gain.floats(), bias.floats(), given, y.floats(),
            moments.floats(),
        )
    return y.array, moments.array


def backprop_layer_norm(dY, X, G, moments):
    """The gradients of Thinc's layer_norm: dX, dG and db."""
    cdef Array x = readable(X, FLOAT32, "X", 2), dy = readable(dY, FLOAT32, "dY")
    cdef Array gain = row_parameter(G, x, "G"), dx = allocate(x.array.shape)
    cdef Array saved = readable(moments, FLOAT32, "moments")
    check_shape(dy.array, x.array.shape, "dY")
    check_shape(saved.array, (x.dim(0), 2), "moments")
    cdef Array d_gain = hold(numpy.zeros(x.dim(1), FLOAT32)), d_bias = hold(d_gain.array.copy())
    with nogil:
        kernels.backprop_layer_norm(
            dy.floats(), x.floats(), saved.floats(), x.dim(0), x.dim(1), gain.floats(),
            dx.floats(), d_gain.floats(), d_bias.floats(),
        )
    return dx.array, d_gain.array, d_bias.array
