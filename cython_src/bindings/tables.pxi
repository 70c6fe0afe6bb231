# Reading and updating the rows of embedding tables.


cdef Array row_indices(indices, size rows, bint may_be_negative, int ndim=-1):
    indices = numpy.asarray(indices)
    cdef Array held = readable(indices, INT64, "indices", ndim)
    # A huge unsigned index turns negative here, and must not pass for one to skip.
    may_be_negative = may_be_negative and indices.dtype.kind == "i"
    cdef int64_t *index = <int64_t *>held.view.buf
    cdef size i
    for i in range(held.count()):
        if index[i] >= rows or (index[i] < 0 and not may_be_negative):
            raise IndexError(f"index {indices.flat[i]} is outside a table of {rows} rows")
    return held


cdef inline void add_row(Array source, size row, Array target, size to, size width) noexcept nogil:
    saxpy(width, 1, source.floats() + row * width, 1, target.floats() + to * width, 1)


def gather_add(table, indices):
    """out[i] = table[indices[i]].sum(axis=0), added in order"""
    dtype = FLOAT64 if is_double(table) else FLOAT32
    cdef Array source = readable(table, dtype, "table", 2)
    cdef Array rows = row_indices(indices, source.dim(0), False, 2)
    cdef Array out = hold(numpy.zeros((rows.dim(0), source.dim(1)), dtype))
    if dtype is FLOAT64:
        for column in rows.array.T:
            out.array += source.array[column]
        return out.array
    cdef int64_t *index = <int64_t *>rows.view.buf
    cdef size i
    with nogil:
        for i in range(rows.count()):
            add_row(source, index[i], out, i // rows.dim(1), source.dim(1))
    return out.array


cdef bint skips_negatives(table, indices, values) except -1:
    """NumpyOps' own loop skips a negative index. Elsewhere NumPy counts it from the end."""
    are_contiguous = all([each.flags.c_contiguous for each in (table, indices, values)])
    return are_contiguous and indices.dtype.char == "i" and (indices.ndim, table.ndim) == (1, 2)


def scatter_add(table, indices, values):
    """table[indices[i]] += values[i], in order. Nothing is written if an argument is refused."""
    check_target(table, "table", "fiubc")
    if table.ndim == 0:
        raise ValueError("table must have at least one dimension")
    indices = numpy.asarray(indices)
    cdef Array rows = None if indices.dtype.kind == "b" else row_indices(indices, len(table), True)
    if not (
        rows is not None
        and isinstance(values, ndarray)
        and table.dtype.char == values.dtype.char == "f"
        and values.shape == indices.shape + table.shape[1:]
        and (skips_negatives(table, indices, values) or indices.min(initial=0) == 0)
    ):
        total = table.astype(table.dtype.newbyteorder("="))
        numpy.add.at(total, indices if rows is None else rows.array, values)
        table[...] = total
        return table

    cdef Array target = readable(table, FLOAT32, "table")
    cdef Array source = readable(values, FLOAT32, "values")
    source = hold(source.array.copy()) if source.overlaps(target) else source
    rows = hold(rows.array.copy()) if rows.overlaps(target) else rows
    cdef int64_t *index = <int64_t *>rows.view.buf
    cdef size i, width = target.count() // max(target.dim(0), 1)
    with nogil:
        for i in range(rows.count()):
            if index[i] >= 0:
                add_row(source, i, target, index[i], width)
    return write_back(target, table)
