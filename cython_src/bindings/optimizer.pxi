# The optimizer's steps. They work in place.


def adam(weights, gradient, mom1, mom2, float beta1, float beta2, float eps, float rate):
    """weights -= rate * mom1 / (sqrt(mom2) + eps), after the moments take in the gradient"""
    cdef Array w, g, m1, m2
    given = weights, gradient, mom1, mom2
    for name, array in zip(("weights", "gradient", "mom1", "mom2"), given):
        check_target(array, name)
        check_shape(array, weights.shape, name)
    w, g, m1, m2 = [readable(array, FLOAT32, "") for array in given]
    with nogil:
        kernels.adam(
            w.floats(), g.floats(), m1.floats(), m2.floats(), w.count(), beta1, beta2, eps, rate
        )
    return tuple([write_back(result, array) for result, array in zip((w, g, m1, m2), given)])


def norm(X):
    """sqrt(sum(X * X))"""
    cdef Array x = readable(X, FLOAT32, "X")
    cdef double result
    with nogil:
        kernels.norm(x.floats(), x.count(), &result)
    return result
