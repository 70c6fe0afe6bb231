# The optimizer's steps. They work in place.


def adam(weights, gradient, mom1, mom2, float beta1, float beta2, float eps, float rate):
    """weights -= rate * mom1 / (sqrt(mom2) + eps), after the moments take in the gradient"""
    cdef Array w = writable(weights, "weights"), g = writable(gradient, "gradient")
    cdef Array m1 = writable(mom1, "mom1"), m2 = writable(mom2, "mom2")
    for other in (gradient, mom1, mom2):
        if other.shape != weights.shape:
            raise ValueError(f"arrays have incompatible shapes: {weights.shape} and {other.shape}")
    # The kernel assumes that no two of them overlap.
    g = hold(g.array.copy()) if g.overlaps(w) else g
    m1 = hold(m1.array.copy()) if m1.overlaps(w) or m1.overlaps(g) else m1
    m2 = hold(m2.array.copy()) if m2.overlaps(w) or m2.overlaps(g) or m2.overlaps(m1) else m2
    with nogil:
        kernels.adam(
            w.floats(), g.floats(), m1.floats(), m2.floats(), w.count(), beta1, beta2, eps, rate
        )
    return (
        write_back(w, weights), write_back(g, gradient), write_back(m1, mom1), write_back(m2, mom2)
    )


def norm(X):
    """sqrt(sum(X * X))"""
    cdef Array x = readable(X, FLOAT32, "X")
    cdef double result
    with nogil:
        kernels.norm(x.floats(), x.count(), &result)
    return result
