# Thinc's SparseLinear layer. `features` is its input: keys, values and each row's length.


def sparse_buckets(keys, size buckets, bint v1_indexing):
    """The two buckets of each key."""
    cdef Array key = readable(keys, UINT64, "keys", 1), found = allocate((key.dim(0), 2), INT64)
    if buckets < 1:
        raise ValueError("there must be at least one bucket")
    cdef int64_t *out = <int64_t *>found.view.buf
    es_sparse_buckets(<uint64_t *>key.view.buf, key.dim(0), buckets, v1_indexing, out)
    return found.array


cdef sparse_pass(
    features, size buckets, bint v1_indexing, bint backward, Array weights, Array scores
):
    keys, values, lengths = features
    cdef Array found = hold(sparse_buckets(keys, buckets, v1_indexing))
    cdef Array value = readable(values, FLOAT32, "values", 1)
    cdef Array sizes = sequence_lengths(lengths, min(found.dim(0), value.dim(0)), True)
    cdef size classes = scores.dim(1), start = 0, count
    if weights.count() < buckets * classes:
        raise ValueError(f"W has {weights.count()} weights, too few for {buckets} buckets a class")
    check_shape(scores.array, (sizes.dim(0), classes), "the scores")
    cdef float *row = scores.floats()
    for count in sizes.array.tolist():
        es_sparse_linear(
            <int64_t *>found.view.buf + 2 * start, value.floats() + start, count, classes,
            1 if v1_indexing else buckets, backward, weights.floats(), row,
        )
        start, row = start + count, row + classes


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
