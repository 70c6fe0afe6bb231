# The two halves of spaCy's convolution that are not gemm.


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


cdef size window_size(size reach) except -1:
    if not 0 <= reach < 2**20:
        raise ValueError(f"nW must be from 0 to about a million, not {reach}")
    return 2 * reach + 1


def seq2col(seq, size nW, lengths=None):
    """cols[i] = concatenate(seq[i - nW : i + nW + 1]), with zeros outside i's sequence"""
    cdef Array x = readable(seq, FLOAT32, "seq", 2)
    cdef Array sizes = sequence_lengths([x.dim(0)] if lengths is None else lengths, x.dim(0))
    cdef Array cols = allocate((x.dim(0), x.dim(1) * window_size(nW)))
    with nogil:
        kernels.seq2col(
            x.floats(), x.dim(1), <int64_t *>sizes.view.buf, sizes.dim(0), nW, cols.floats()
        )
    return cols.array


def backprop_seq2col(dY, size nW, lengths=None):
    """The gradient of seq2col."""
    cdef Array dy = readable(dY, FLOAT32, "dY", 2)
    cdef Array sizes = sequence_lengths([dy.dim(0)] if lengths is None else lengths, dy.dim(0))
    if dy.dim(1) % window_size(nW):
        raise ValueError(f"dY's width of {dy.dim(1)} is not that of {window_size(nW)} rows")
    cdef Array dx = allocate((dy.dim(0), dy.dim(1) // window_size(nW)))
    with nogil:
        kernels.backprop_seq2col(
            dy.floats(), dx.dim(1), <int64_t *>sizes.view.buf, sizes.dim(0), nW, dx.floats()
        )
    return dx.array
