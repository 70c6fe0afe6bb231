# Matrix products, by both of Thinc's routes: Ops.gemm and the CBlas function table.

from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer


def gemm(x, y, out=None, bint trans1=False, bint trans2=False):
    """out = op(x) @ op(y), in float64 if either is float64 and otherwise in float32."""
    dtype = FLOAT64 if is_double(x) or is_double(y) else FLOAT32
    cdef Array a = readable(x, dtype, "x", 2), b = readable(y, dtype, "y", 2), c = None
    cdef es_gemm_args args
    args.m, args.k, args.n = a.dim(trans1), a.dim(not trans1), b.dim(not trans2)
    if b.dim(trans2) != args.k:
        raise ValueError(
            f"cannot multiply shapes {a.array.shape} and {b.array.shape} "
            f"with trans1={trans1} and trans2={trans2}"
        )
    if out is not None:
        check_target(out, "out")
        check_shape(out, (args.m, args.n), "out")
        c = if_usable(out, dtype)
    if c is None or c.overlaps(a) or c.overlaps(b):
        c = allocate((args.m, args.n), dtype)

    if dtype is FLOAT32:
        args.trans_a, args.trans_b, args.alpha, args.beta = trans1, trans2, 1, 0
        args.a, args.b, args.c = a.floats(), b.floats(), c.floats()
        args.lda, args.ldb, args.ldc = a.dim(1), b.dim(1), args.n
        with nogil:
            kernels.gemm(&args)
    else:
        a = readable(a.array.T, dtype, "x") if trans1 else a
        b = readable(b.array.T, dtype, "y") if trans2 else b
        with nogil:
            kernels.gemm_double(
                <double *>a.view.buf, <double *>b.view.buf, args.m, args.n, args.k,
                <double *>c.view.buf,
            )
    return c.array if out is None else write_back(c, out)


cdef void sgemm(
    bint trans_a, bint trans_b, int m, int n, int k, float alpha, const float *a, int lda,
    const float *b, int ldb, float beta, float *c, int ldc,
) noexcept nogil:
    """c = alpha * op(a) @ op(b) + beta * c"""
    cdef es_gemm_args args = es_gemm_args(
        trans_a, trans_b, m, n, k, alpha, beta, a, b, c, lda, ldb, ldc
    )
    kernels.gemm(&args)


cdef void saxpy(
    int n, float alpha, const float *x, int x_step, float *y, int y_step
) noexcept nogil:
    """y += alpha * x"""
    kernels.axpy(n, alpha, x, x_step, y, y_step)


ctypedef void (*cblas_setter)(object, void *) noexcept


cdef int set_cblas_function(module, table, str name, void *function) except -1:
    # Found at run time, because a cimport would make Thinc a build requirement.
    capsule = getattr(module, "__pyx_capi__", {}).get(f"set_{name}")
    cdef bytes signature = b"" if capsule is None else <bytes>PyCapsule_GetName(capsule)
    if not (
        signature.startswith(b"void (struct ")
        and signature.endswith(f"_{name}_ptr)".encode())
        and signature.count(b",") == 1
        and b"_CBlas *," in signature
    ):
        raise RuntimeError(f"this version of Thinc has no set_{name} that we know how to call")
    (<cblas_setter>PyCapsule_GetPointer(capsule, signature))(table, function)
    return 0


def cblas():
    """A new Thinc CBlas table whose sgemm and saxpy are ours."""
    from thinc.backends import cblas as module

    table = module.CBlas()
    set_cblas_function(module, table, "sgemm", <void *>sgemm)
    set_cblas_function(module, table, "saxpy", <void *>saxpy)
    return table
