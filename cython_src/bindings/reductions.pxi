# Sums and means in a fixed order.


def row_sums(X):
    """X.sum(axis=-1), pairwise as NumPy does it on x86"""
    cdef Array x = readable(X, FLOAT32, "X")
    if x.view.ndim == 0:
        raise ValueError("X must have at least one dimension")
    cdef Array sums = allocate(x.array.shape[:x.view.ndim - 1])
    with nogil:
        kernels.row_sums(x.floats(), sums.count(), x.dim(x.view.ndim - 1), sums.floats())
    return sums.array


def reduce_mean(X, lengths):
    """means[i] = the mean of the rows of sequence i, or zeros if it has none"""
    cdef Array x = readable(X, FLOAT32, "X", 2)
    cdef Array sizes = sequence_lengths(lengths, x.dim(0), may_leave_rows=True)
    cdef Array means = allocate((sizes.dim(0), x.dim(1)))
    with nogil:
        kernels.reduce_mean(
            x.floats(), x.dim(1), <int64_t *>sizes.view.buf, sizes.dim(0), means.floats()
        )
    return means.array
