# Activations. Each returns a new array.


cdef activate(es_function function, X, float threshold=0):
    cdef Array x = readable(X, FLOAT32, "X")
    cdef Array y = allocate(x.array.shape)
    with nogil:
        kernels.activate(function, x.floats(), x.count(), threshold, y.floats())
    return y.array


def exp(X):
    """e ** X, with the values of NumPy's AVX2 exp"""
    return activate(ES_EXP, X)


def sigmoid(X):
    """1 / (1 + exp(-clip(X, -20, 20)))"""
    return activate(ES_SIGMOID, X)


def erf(X):
    """The error function, to about 1e-7"""
    return activate(ES_ERF, X)


def tanh(X):
    """tanh(X), with the values of glibc 2.36 on x86"""
    return activate(ES_TANH, X)


def inverse_root(X):
    """X ** -0.5, with the C library's values"""
    return activate(ES_INVERSE_ROOT, X)


def gelu(X):
    """X * cdf(X), of the normal distribution"""
    return activate(ES_GELU, X)


def gelu_tanh(X):
    """The approximation of gelu by tanh that ALBERT uses"""
    return activate(ES_GELU_TANH, X)


def gelu_slope(X):
    """cdf(X) + X * pdf(X), of the normal distribution"""
    return activate(ES_GELU_SLOPE, X)


def dish_slope(X):
    """X / sqrt(X ** 2 + 1) - X ** 3 / (2 * (X ** 2 + 1) ** 1.5) + 0.5"""
    return activate(ES_DISH_SLOPE, X)


def mish(X, float threshold):
    """X * tanh(log(1 + exp(X))) below the threshold, and X from there on"""
    return activate(ES_MISH, X, threshold)


def mish_slope(X, float threshold):
    """The derivative of mish"""
    return activate(ES_MISH_SLOPE, X, threshold)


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
