# spaCy's embedding and window encoder, for prediction.
#
# A layer is a maxout's W and b, and then a layer norm's G and b. These functions return None for
# anything but float32 weights of the shapes that fit, and leave that case to Thinc's own layers.

from libc.string cimport memcpy, memset


cdef Array if_typed(data, dtype):
    """A usable array if `data` is an array of this type, in any layout. Otherwise None."""
    cdef Array held = if_usable(data, dtype)
    if held is None and type(data) is ndarray and data.dtype.newbyteorder("=") == dtype:
        return readable(data, dtype, "")
    return held


cdef bint describe_layer(es_maxout_layer *layer, tuple parameters, list held) except -1:
    cdef Array weights, bias, gain, shift
    weights, bias, gain, shift = [if_typed(each, FLOAT32) for each in parameters]
    if weights is None or bias is None or gain is None or shift is None:
        return False
    held.append((weights, bias, gain, shift))
    if weights.view.ndim != 3 or gain.view.ndim != 1 or shift.view.ndim != 1:
        return False
    layer.width, layer.pieces, layer.inputs = weights.dim(0), weights.dim(1), weights.dim(2)
    layer.weights, layer.bias = weights.floats(), bias.floats()
    layer.gain, layer.shift = gain.floats(), shift.floats()
    # NumPy sums a single column in another order than the kernel does.
    return (
        weights.count() > 0
        and gain.count() == shift.count() == layer.width > 1
        and bias.count() == layer.width * layer.pieces
    )


cdef int run_layer(es_encoder_args *args) except -1:
    args.threads = min(es_threads(), 1 + args.row_count // ES_MOST_PANEL_ROWS)
    cdef Array scratch = allocate(args.threads * es_encoder_scratch(&args.layer))
    args.scratch = scratch.floats()
    with nogil:
        kernels.encode(args)
    return 0


def embed(features, list tables, extra, tuple layer):
    """The layer's output for each row of features. Rows that are alike are computed once.

    A table is its vectors, its column of the features and its seed. The layer's input is what the
    tables give, followed by the row of `extra`.
    """
    cdef es_encoder_args args
    memset(&args, 0, sizeof(args))
    cdef list held = []
    cdef Array keys = if_typed(features, UINT64), x = if_typed(extra, FLOAT32), vectors
    if keys is None or x is None or not tables or not describe_layer(&args.layer, layer, held):
        return None
    if keys.view.ndim != 2 or x.view.ndim != 2 or keys.dim(0) != x.dim(0):
        return None
    args.features, args.feature_count = <uint64_t *>keys.view.buf, keys.dim(1)
    args.x, args.x_rows, args.x_width = x.floats(), x.dim(0), x.dim(1)

    cdef Array described = allocate(len(tables) * sizeof(es_hash_table) // 8 + 1, INT64)
    cdef es_hash_table *table = <es_hash_table *>described.view.buf
    cdef size inputs = args.x_width
    args.tables, args.table_count = table, len(tables)
    for array, column, seed in tables:
        vectors = if_typed(array, FLOAT32)
        if vectors is None or vectors.view.ndim != 2 or not 0 < vectors.dim(0) <= 0xFFFFFFFF:
            return None
        if not (0 <= column < args.feature_count and 0 <= seed <= 0xFFFFFFFF):
            return None
        held.append(vectors)
        table[0] = es_hash_table(vectors.floats(), vectors.dim(1), column, vectors.dim(0), seed)
        inputs += table.width
        table += 1
    if inputs != args.layer.inputs:
        return None

    cdef size slot_count = 1, width = args.layer.width, row
    while slot_count < 2 * args.x_rows:
        slot_count *= 2
    cdef Array indices = allocate(2 * args.x_rows + slot_count, INT64)
    cdef Array out = allocate((args.x_rows, width))
    cdef int64_t *first = <int64_t *>indices.view.buf
    cdef int64_t *distinct = first + args.x_rows
    args.row_count = es_find_distinct(&args, distinct + args.x_rows, slot_count, first, distinct)
    args.rows, args.out = distinct, out.floats()
    run_layer(&args)
    for row in range(args.x_rows):
        if first[row] != row:
            memcpy(args.out + row * width, args.out + first[row] * width, width * sizeof(float))
    return out.array


cdef size rows_within(size reach, int64_t *spans, size count, size total, int64_t *rows) noexcept:
    """Lists the rows that are in a span or within `reach` of one."""
    cdef size listed = 0, row = 0, i
    for i in range(count):
        row = max(row, spans[2 * i] - reach)
        while spans[2 * i] < spans[2 * i + 1] and row < min(spans[2 * i + 1] + reach, total):
            rows[listed] = row
            listed, row = listed + 1, row + 1
    return listed


cdef void fill_unlisted_rows(float *y, size width, int64_t *rows, size count) noexcept:
    """With the last row that is listed."""
    cdef size row = 0, i
    for i in range(count):
        while row < rows[i]:
            memcpy(y + row * width, y + rows[count - 1] * width, width * sizeof(float))
            row += 1
        row += 1


def encode_windows(sequences, size pad, list layers):
    """Each sequence after X += layer(seq2col(X, reach)), for each reach and layer in turn.

    As in Thinc, X is all the sequences with `pad` rows of zeros around each. Those rows change
    from layer to layer too, but here only while a sequence's result depends on them.
    """
    cdef es_encoder_args args
    memset(&args, 0, sizeof(args))
    cdef list held = []
    cdef Array described = allocate(len(layers) * sizeof(es_maxout_layer) // 8 + 1, INT64), source
    cdef es_maxout_layer *layer = <es_maxout_layer *>described.view.buf
    cdef size reach_left = 0, i
    if not layers or pad < 0:
        return None
    for i, (reach, parameters) in enumerate(layers):
        if not describe_layer(layer + i, parameters, held) or layer[i].width != layer.width:
            return None
        if layer[i].inputs != (2 * reach + 1) * layer.width:
            return None
        reach_left += reach

    cdef list sources = [if_typed(each, FLOAT32) for each in sequences]
    cdef size count = len(sources), width = layer.width, total = pad
    cdef Array span_array = allocate((count, 2), INT64)
    cdef int64_t *spans = <int64_t *>span_array.view.buf
    for i, source in enumerate(sources):
        if source is None or source.view.ndim != 2 or source.dim(1) != width:
            return None
        spans[2 * i], spans[2 * i + 1] = total, total + source.dim(0)
        total += source.dim(0) + pad if source.dim(0) else 0
    cdef Array x = allocate((total, width)), y = allocate((total, width))
    cdef Array rows = allocate(total, INT64)
    memset(x.floats(), 0, x.view.len)
    memset(y.floats(), 0, y.view.len)
    for i, source in enumerate(sources):
        memcpy(x.floats() + spans[2 * i] * width, source.floats(), source.view.len)

    cdef int64_t *listed = <int64_t *>rows.view.buf
    cdef bint has_blanks
    args.rows, args.x_rows, args.x_width = listed, total, width
    for i in range(len(layers)):
        args.layer, args.x, args.out = layer[i], x.floats(), y.floats()
        args.reach = layer[i].inputs // width // 2
        reach_left -= args.reach
        # At first, rows that see only padding all give the same. The last row stands for them.
        has_blanks = i == 0 and args.reach < min(pad, reach_left)
        args.row_count = rows_within(
            args.reach if has_blanks else reach_left, spans, count, total, listed
        )
        if has_blanks:
            listed[args.row_count] = total - 1
            args.row_count += 1
        run_layer(&args)
        if has_blanks:
            fill_unlisted_rows(y.floats(), width, listed, args.row_count)
        x, y = y, x
    return [x.array[spans[2 * i] : spans[2 * i + 1]] for i in range(count)]
