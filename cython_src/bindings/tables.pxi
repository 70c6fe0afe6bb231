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


def gather_add(table, indices):
    """out[i] = table[indices[i]].sum(axis=0), added in order"""
    dtype = FLOAT64 if is_double(table) else FLOAT32
    cdef Array source = readable(table, dtype, "table", 2)
    cdef Array rows = row_indices(indices, source.dim(0), False, 2)
    cdef Array out = allocate((rows.dim(0), source.dim(1)), dtype)
    if dtype is FLOAT64:
        out.array.fill(0)
        for column in rows.array.T:
            out.array += source.array[column]
        return out.array
    with nogil:
        kernels.gather_add(
            source.floats(), source.dim(1), <int64_t *>rows.view.buf, rows.dim(0), rows.dim(1),
            out.floats(),
        )
    return out.array


cdef bint skips_negatives(table, indices, values) except -1:
    """NumpyOps' own loop skips a negative index. Elsewhere NumPy counts it from the end."""
    if not isinstance(indices, ndarray):
        return True  # NumpyOps refuses these.
    return (
        indices.dtype.char == "i"
        and isinstance(values, ndarray)
        and table.dtype.char == values.dtype.char == "f"
        and indices.ndim == 1
        and table.ndim == 2
        and values.shape == (len(indices), table.shape[1])
        and table.flags.c_contiguous and indices.flags.c_contiguous and values.flags.c_contiguous
    )


cdef add_with_numpy(table, indices, values):
    total = table.astype(table.dtype.newbyteorder("="))
    numpy.add.at(total, indices, values)
    table[...] = total
    return table


def scatter_add(table, indices, values):
    """table[indices[i]] += values[i], in order. Nothing is written if an argument is refused."""
    check_target(table, "table", "fiubc")
    if table.ndim == 0:
        raise ValueError("table must have at least one dimension")
    cdef bint skips = skips_negatives(table, indices, values)
    if not skips and indices.dtype.kind == "b":
        return add_with_numpy(table, indices, values)
    cdef Array rows = row_indices(indices, len(table), True)
    if not skips and rows.count() and (lowest := rows.array.min()) < 0:
        if lowest < -len(table):
            raise IndexError(f"index {lowest} is outside a table of {len(table)} rows")
        rows = readable(rows.array % len(table), INT64, "indices")
    cdef bint is_float32 = table.dtype.char == "f"
    if not (skips or is_float32 and isinstance(values, ndarray) and values.dtype.char == "f"):
        return add_with_numpy(table, rows.array, values)
    shape = rows.array.shape + table.shape[1:]
    values = numpy.asarray(values)
    if values.shape != shape:
        try:
            values = numpy.broadcast_to(values, shape)
        except ValueError:
            raise ValueError(f"values must fit shape {shape}, but have {values.shape}") from None
    if not is_float32 or values.dtype.char != "f":
        if not numpy.can_cast(values.dtype, table.dtype, "same_kind"):
            raise ValueError(f"cannot add values of type {values.dtype} to a table of {table.dtype}")
        kept = rows.array >= 0
        return add_with_numpy(table, rows.array[kept], values[kept])

    cdef Array target = readable(table, FLOAT32, "table")
    cdef Array source = readable(values, FLOAT32, "values")
    if source.overlaps(target):
        source = hold(source.array.copy())
    if rows.overlaps(target):
        rows = hold(rows.array.copy())
    if target.count():
        with nogil:
            kernels.scatter_add(
                target.floats(), target.count() // target.dim(0), <int64_t *>rows.view.buf,
                rows.count(), source.floats(),
            )
    return write_back(target, table)
