# A transformer's attention.


def attend(QKV, lengths, is_key, size heads):
    """Self-attention within each sequence. A row of QKV is a query, a key and a value.

    Rows that are not keys are left out of every sum, so padding cannot change a bit.
    """
    cdef Array x = readable(QKV, FLOAT32, "QKV", 2), asked, scratch
    if heads < 1 or heads > x.dim(1) or x.dim(1) % (3 * heads):
        raise ValueError(f"a width of {x.dim(1)} is not three parts of {heads} heads each")
    cdef Array sizes = sequence_lengths(lengths, x.dim(0))
    is_key = numpy.asarray(is_key, bool)
    check_shape(is_key, (x.dim(0),), "is_key")
    cdef Array out = allocate((x.dim(0), x.dim(1) // 3))
    cdef es_attention_args args
    cdef size start = 0
    args.heads, args.head_width = heads, out.dim(1) // heads
    args.threads = min(es_threads(), heads)
    for length in filter(None, sizes.array.tolist()):
        rows, kept = x.array[start : start + length], is_key[start : start + length]
        if not kept.any():  # PyTorch's mask then swamps all scores alike, as keys of zero do.
            rows = rows.copy()
            rows[:, out.dim(1) : 2 * out.dim(1)] = 0
        elif not kept.all():
            rows = rows[kept]
        asked = hold(rows)
        scratch = allocate(args.threads * es_attention_scratch(length, len(rows)))
        args.rows, args.keys, args.scratch = length, asked.dim(0), scratch.floats()
        args.asking, args.asked = x.floats() + start * x.dim(1), asked.floats()
        args.out = out.floats() + start * out.dim(1)
        with nogil:
            kernels.attend(&args)
        start += length
    return out.array
