# Activations. Each returns a new array.

from functools import partial


def activate(es_function function, X, float threshold=0):
    cdef Array x = readable(X, FLOAT32, "X")
    cdef Array y = allocate(x.array.shape)
    with nogil:
        kernels.activate(function, x.floats(), x.count(), threshold, y.floats())
    return y.array


# kernels/ops/activations.h has their formulas.
exp = partial(activate, ES_EXP)
sigmoid = partial(activate, ES_SIGMOID)
lstm_sigmoid = partial(activate, ES_LSTM_SIGMOID)
erf = partial(activate, ES_ERF)
tanh = partial(activate, ES_TANH)
inverse_root = partial(activate, ES_INVERSE_ROOT)
gelu = partial(activate, ES_GELU)
gelu_tanh = partial(activate, ES_GELU_TANH)
gelu_slope = partial(activate, ES_GELU_SLOPE)
dish_slope = partial(activate, ES_DISH_SLOPE)
mish = partial(activate, ES_MISH)
mish_slope = partial(activate, ES_MISH_SLOPE)


def softmax(X):
    """exp(X - max(X)) / sum(exp(X - max(X))), along the last axis"""
    cdef Array x = readable(X, FLOAT32, "X")
    cdef size width = x.dim(x.view.ndim - 1) if x.view.ndim else 1
    if width == 0:
        raise ValueError("softmax needs at least one class")
    cdef Array y = allocate(x.array.shape)
    with nogil:
        kernels.softmax(x.floats(), x.count() // width, width, y.floats())
    return y.array
