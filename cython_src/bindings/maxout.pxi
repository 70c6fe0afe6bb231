# Maxout, outside the fused layers.


def maxout(X):
    """best, which = X.max(axis=-1), X.argmax(axis=-1)"""
    cdef Array x = readable(X, FLOAT32, "X", 3)
    if not 0 < x.dim(2) <= 2**24:
        raise ValueError(f"maxout needs from 1 to 16 million pieces, not {x.dim(2)}")
    shape = (x.dim(0), x.dim(1))
    cdef Array best = allocate(shape), which = allocate(shape, INT32)
    with nogil:
        kernels.maxout(x.floats(), best.count(), x.dim(2), best.floats(), <int32_t *>which.view.buf)
    return best.array, which.array
