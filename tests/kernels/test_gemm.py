import ctypes

import numpy
import pytest
from thinc.backends import cblas

from support import references
from support.helpers import foreign, same_bits
from support.known_answers import noise
from support.references import WRITABLE_LAYOUTS, disguise
from thinc_endian_safe import EndianSafeOps

# Each side of every edge: tiles, panels, strips, the switch to packing, and blocks of n and k.
ROWS = [0, 1, 1, 2, 3, 5, 6, 7, 13, 19, 24, 25, 48, 49, 55]
COLUMNS = [0, 1, 3, 4, 8, 15, 16, 17, 33, 50]
DEPTHS = [0, 1, 3, 4, 7, 8, 9, 31]
LARGE = [(1, 37, 515), (7, 19, 256), (26, 17, 257), (50, 289, 5), (3, 600, 6)]


def test_matches_the_reference_for_any_shape_and_layout(ops):
    rng = numpy.random.RandomState(0)
    shapes = [[rng.choice(sizes) for sizes in (ROWS, COLUMNS, DEPTHS)] for _ in range(40)]
    for m, n, k in shapes + LARGE:
        x, y = noise(m, k, seed=m), noise(k, n, seed=n + 1)
        expected = references.gemm(x, y)
        for trans1, trans2 in numpy.ndindex(2, 2):
            left, right = disguise(rng, x.T if trans1 else x), disguise(rng, y.T if trans2 else y)
            out = disguise(rng, noise(m, n), WRITABLE_LAYOUTS) if rng.randint(2) else None
            result = ops.gemm(left, right, out=out, trans1=trans1, trans2=trans2)
            assert out is None or result is out
            same_bits(result.astype("f"), expected)


@pytest.mark.parametrize("m, n, k", [(9, 1021, 259), (37, 515, 513)])
def test_large_weights_are_read_in_place_to_the_same_bits(ops, m, n, k):
    x, weights = noise(m, k), noise(n, k, seed=1)
    found = ops.gemm(x, weights, trans2=True)
    same_bits(found[:, -20:], references.gemm(x, weights[-20:].T))
    same_bits(found, ops.gemm(x, weights.T.copy()))


def test_a_row_does_not_depend_on_its_batch(ops):
    x, weights = noise(50, 300), noise(20, 300, seed=1)
    whole = ops.gemm(x, weights, trans2=True)
    for size in (1, 2, 7):
        same_bits(ops.gemm(x[:size], weights, trans2=True), whole[:size])


@pytest.mark.parametrize("alias", [0, 1])
def test_out_may_be_an_input(ops, alias):
    inputs = [noise(20, 20), noise(20, 20, seed=1)]
    expected = references.gemm(*inputs)
    ops.gemm(*inputs, out=inputs[alias])
    same_bits(inputs[alias], expected)


def test_nan_in_out_is_overwritten_and_nan_in_the_input_spreads(ops):
    x, out = noise(3, 4), numpy.full((3, 17), numpy.nan, "f")
    x[1, 2] = numpy.nan
    ops.gemm(x, noise(4, 17), out=out)
    assert numpy.isnan(out).tolist() == [[row == 1] * 17 for row in range(3)]


def test_float64_keeps_its_precision(ops):
    x, y = noise(5, 9).astype("d") / 3, noise(4, 9, seed=1)
    result = ops.gemm(foreign(x), y, trans2=True)
    assert result.dtype == "float64"
    numpy.testing.assert_allclose(result, x @ y.T.astype("d"), rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    "x, y, out, message",
    [
        (noise(2, 3), noise(4, 2), noise(2, 2), "cannot multiply"),
        (noise(3), noise(3, 2), noise(1, 2), "x must be 2-dimensional"),
        (noise(2, 3), noise(3, 2, 1), noise(2, 2), "y must be 2-dimensional"),
        (noise(2, 3), noise(3, 2), noise(2, 1), r"out must have shape \(2, 2\)"),
        (noise(2, 3), noise(3, 2), references.read_only(noise(2, 2)), "read-only"),
        (noise(2, 3), noise(3, 2), numpy.ones((2, 2), "i"), "cannot hold"),
        (noise(2, 3) * 1j, noise(3, 2), noise(2, 2), "real numbers"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(ops, x, y, out, message):
    before = out.copy()
    with pytest.raises(ValueError, match=message):
        ops.gemm(x, y, out=out)
    same_bits(out, before)


def test_without_blis_gemm_is_numpys():
    x, y = noise(30, 300), noise(300, 30, seed=1)
    same_bits(EndianSafeOps(use_blis=False).gemm(x, y), numpy.dot(x, y))


def c_function(table, name, *argument_types):
    """Fetch a function from a CBlas table as spaCy's parser does."""
    capsule, api = cblas.__pyx_capi__[name], ctypes.pythonapi
    signature = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", api)
    )
    getter = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)
    address = getter(pointer(capsule, signature(capsule)))(table)
    return ctypes.CFUNCTYPE(None, *argument_types)(address)


INT, FLOAT, ARRAY = ctypes.c_int, ctypes.c_float, numpy.ctypeslib.ndpointer("f")


@pytest.mark.parametrize("rows", [1, 7])
@pytest.mark.parametrize("alpha, beta", [(1, 0), (1, 1), (0.3, 0.7), (0, 2)])
def test_cblas_sgemm_scales_and_follows_leading_dimensions(ops, rows, alpha, beta):
    types = [*[INT] * 5, FLOAT, ARRAY, INT, ARRAY, INT, FLOAT, ARRAY, INT]
    a, b, c = noise(rows, 12), noise(20, 11, seed=1), noise(rows, 23, seed=2)
    expected = c.copy()
    product = numpy.float32(alpha) * references.gemm(a[:, :9], b[:, :9].T)
    expected[:, :20] = references.fused(numpy.float32(beta), c[:, :20], product)
    c_function(ops.cblas(), "sgemm", *types)(0, 1, rows, 20, 9, alpha, a, 12, b, 11, beta, c, 23)
    same_bits(c, expected)


@pytest.mark.parametrize("count, step", [(0, 1), (5, 1), (67, 1), (20, 3)])
def test_cblas_saxpy_is_fused(ops, count, step):
    x, y = noise(70), noise(70, seed=1)
    expected, used = y.copy(), slice(0, count * step, step)
    expected[used] = references.fused(numpy.float32(0.3), x[used], y[used])
    saxpy = c_function(ops.cblas(), "saxpy", INT, FLOAT, ARRAY, INT, ARRAY, INT)
    saxpy(count, 0.3, x, step, y, step)
    same_bits(y, expected)


def test_cblas_is_not_blis(ops):
    def address(table):
        return ctypes.cast(c_function(table, "sgemm"), ctypes.c_void_p).value

    assert address(ops.cblas()) != address(cblas.CBlas())
