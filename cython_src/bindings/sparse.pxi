# Thinc's SparseLinear layer. `features` is its input: keys, values and each row's length.


cdef sparse_pass(
    features, size buckets, bint v1_indexing, bint backward, Array weights, Array scores
):
    keys, values, lengths = features
    cdef Array key = readable(keys, UINT64, "keys", 1)
    cdef Array value = readable(values, FLOAT32, "values", 1)
    cdef size pairs = min(key.dim(0), value.dim(0))
    cdef Array length = sequence_lengths(lengths, pairs, may_leave_rows=True)
    if buckets < 1 or weights.count() < buckets * scores.dim(1):
        raise ValueError(f"W has {weights.count()} weights, too few for {buckets} buckets a class")
    check_shape(scores.array, (length.dim(0), scores.dim(1)), "the scores")
    cdef es_sparse_args args = es_sparse_args(
        <uint64_t *>key.view.buf, value.floats(), <int64_t *>length.view.buf,
        scores.dim(0), scores.dim(1), buckets, v1_indexing,
    )
    with nogil:
        es_sparse_linear(&args, backward, weights.floats(), scores.floats())


def sparse_linear(features, W, b, size buckets, bint v1_indexing):
    """scores[row] = b + the sum of value * W[bucket], over two buckets for each key"""
    cdef Array bias = readable(b, FLOAT32, "b", 1)
    cdef Array scores = allocate((len(features[2]), bias.dim(0)))
    cdef size i
    for i in range(scores.count()):
        scores.floats()[i] = <float>0 + bias.floats()[i % bias.dim(0)]  # -0 becomes 0, as in Thinc.
    sparse_pass(features, buckets, v1_indexing, False, readable(W, FLOAT32, "W"), scores)
    return scores.array


def backprop_sparse_linear(features, d_scores, size buckets, bint v1_indexing):
    """The gradient of sparse_linear's W."""
    cdef Array scores = readable(d_scores, FLOAT32, "d_scores", 2)
    cdef Array d_weights = hold(numpy.zeros(buckets * scores.dim(1), FLOAT32))
    sparse_pass(features, buckets, v1_indexing, True, d_weights, scores)
    return d_weights.array


def sparse_buckets(keys, size buckets, bint v1_indexing):
    """Two rows: each key's first bucket, and its second."""
    cdef Array key = readable(keys, UINT64, "keys", 1)
    cdef Array found = hold(numpy.empty((2, key.dim(0)), "int64"))
    if buckets < 1:
        raise ValueError("there must be at least one bucket")
    cdef es_sparse_args args = es_sparse_args(
        <uint64_t *>key.view.buf, NULL, NULL, 0, 0, buckets, v1_indexing
    )
    es_sparse_buckets(&args, key.dim(0), <int64_t *>found.view.buf)
    return found.array
