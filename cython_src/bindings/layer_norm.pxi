# Layer normalisation. `moments` carries each row's statistics to the backward pass.

cdef enum:
    MOMENTS = 3


cdef Array row_parameter(values, Array x, str name):
    cdef Array held = readable(values, FLOAT32, name)
    check_shape(held.array, (x.dim(1),), name)
    return held


def layer_norm(X, G, b):
    """Y = (X - mean) * (variance + 1e-8) ** -0.5 * G + b, by row. Returns Y and the moments."""
    cdef Array x = readable(X, FLOAT32, "X", 2)
    cdef Array gain = row_parameter(G, x, "G"), bias = row_parameter(b, x, "b")
    cdef Array y = allocate((x.dim(0), x.dim(1))), moments = allocate((x.dim(0), MOMENTS))
    with nogil:
        kernels.layer_norm(
            x.floats(), x.dim(0), x.dim(1), gain.floats(), bias.floats(), y.floats(),
            moments.floats(),
        )
    return y.array, moments.array


def backprop_layer_norm(dY, X, G, moments):
    """The gradients of layer_norm: dX, dG and db."""
    cdef Array x = readable(X, FLOAT32, "X", 2), dy = readable(dY, FLOAT32, "dY")
    cdef Array gain = row_parameter(G, x, "G"), saved = readable(moments, FLOAT32, "moments")
    check_shape(dy.array, x.array.shape, "dY")
    check_shape(saved.array, (x.dim(0), MOMENTS), "moments")
    cdef Array dx = allocate(x.array.shape)
    cdef Array d_gain = hold(numpy.zeros(x.dim(1), FLOAT32)), d_bias = hold(d_gain.array.copy())
    with nogil:
        kernels.backprop_layer_norm(
            dy.floats(), x.floats(), saved.floats(), x.dim(0), x.dim(1), gain.floats(),
            dx.floats(), d_gain.floats(), d_bias.floats(),
        )
    return dx.array, d_gain.array, d_bias.array
