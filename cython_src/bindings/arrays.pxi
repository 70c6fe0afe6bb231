# From whatever the caller passed to memory that a kernel can use.
#
# Typed memoryviews would do, but each costs more than the parser's whole gemm.

cimport cython
from cpython.buffer cimport (
    PyBUF_STRIDES,
    PyBuffer_IsContiguous,
    PyBuffer_Release,
    PyObject_GetBuffer,
)

cdef object ndarray = numpy.ndarray
cdef object empty = numpy.empty
cdef object FLOAT32 = numpy.dtype("float32")
cdef object FLOAT64 = numpy.dtype("float64")
cdef object INT32 = numpy.dtype("int32")
cdef object INT64 = numpy.dtype("int64")
cdef object UINT32 = numpy.dtype("uint32")
cdef object UINT64 = numpy.dtype("uint64")


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(16)
cdef class Array:
    """A NumPy array, and its memory for as long as this object lives."""

    cdef object array
    cdef Py_buffer view

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef inline float *floats(self) noexcept nogil:
        return <float *>self.view.buf

    cdef inline size count(self) noexcept nogil:
        return self.view.len // self.view.itemsize

    cdef inline size dim(self, int axis) noexcept nogil:
        return self.view.shape[axis]

    cdef inline bint overlaps(self, Array other) noexcept:
        cdef char *mine = <char *>self.view.buf
        cdef char *theirs = <char *>other.view.buf
        return mine < theirs + other.view.len and theirs < mine + self.view.len


cdef inline Array hold(array):
    cdef Array held = Array.__new__(Array)
    PyObject_GetBuffer(array, &held.view, PyBUF_STRIDES)
    held.array = array
    return held


cdef inline Array allocate(shape, dtype=FLOAT32):
    return hold(empty(shape, dtype))


cdef inline Array if_usable(data, dtype):
    """`data` itself if it is native, contiguous, aligned and of this type; otherwise None."""
    if type(data) is not ndarray or data.dtype is not dtype:
        return None
    cdef Array held = hold(data)
    if <size_t>held.view.buf & (held.view.itemsize - 1):
        return None
    return held if PyBuffer_IsContiguous(&held.view, b"C") else None


cdef Array readable(data, dtype, str name, int ndim=-1):
    """`data` as a usable array of this type, copied only if it has to be."""
    cdef Array held = if_usable(data, dtype)
    if held is None:
        array = numpy.asarray(data)
        wants_floats = dtype.kind == "f"
        if array.size and array.dtype.kind not in ("fiub" if wants_floats else "iu"):
            wanted = "real numbers" if wants_floats else "integers"
            raise ValueError(f"{name} must hold {wanted}, not {array.dtype}")
        array = numpy.asarray(array, dtype, order="C")
        held = hold(array if array.flags.aligned else array.copy())
    if ndim >= 0 and held.view.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but has shape {held.array.shape}")
    return held


cdef inline bint is_double(data) except -1:
    dtype = getattr(data, "dtype", None)
    return dtype is not FLOAT32 and getattr(dtype, "char", None) == "d"


cdef int check_shape(array, tuple shape, str name) except -1:
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return 0


cdef int check_target(target, str name, str kinds="f") except -1:
    if not isinstance(target, ndarray):
        raise ValueError(f"{name} must be a NumPy array, not {type(target).__name__}")
    if target.dtype is not FLOAT32 and target.dtype.kind not in kinds:
        raise ValueError(f"{name} cannot hold the result: its type is {target.dtype}")
    if not target.flags.writeable:
        raise ValueError(f"{name} is read-only")
    return 0


cdef inline write_back(Array result, target):
    """Copy a result to the caller's array, unless the kernel wrote there itself."""
    if result.array is not target:
        target[...] = result.array
    return target


cdef Array sequence_lengths(lengths, size rows, bint may_leave_rows=False):
    """Lengths that are not negative and add up to `rows`."""
    cdef Array held = readable(lengths, INT64, "lengths", 1)
    cdef int64_t *length = <int64_t *>held.view.buf
    cdef size i
    for i in range(held.dim(0)):
        if length[i] < 0:
            raise ValueError(f"all sequence lengths must be >= 0, but one is {length[i]}")
        rows -= length[i]
        if rows < 0:
            break
    if rows < 0 or (rows > 0 and not may_leave_rows):
        raise IndexError("lengths must sum up to the number of rows")
    return held
