"""An array's digest is that of its little-endian values, and takes no copy of the array."""

import hashlib
import tracemalloc

import numpy
import pytest

from thinc_endian_safe.disk import digests


@pytest.mark.parametrize("dtype", ["<i4", ">i4"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(-1,), (-1, 8), (1, -1), (2, -1), (2, 1, 2, -1)])
def test_a_large_array_of_any_shape_is_read_in_small_pieces(shape, order, dtype):
    values = numpy.arange(2**21, dtype="<i4")
    array = numpy.asarray(values.reshape(shape), dtype, order=order)
    assert digests.of_array(array) == hashlib.sha256(values).hexdigest()
    tracemalloc.start()
    try:
        size = sum(len(bytes(piece)) for piece in digests.pieces(array))
        assert tracemalloc.get_traced_memory()[1] < size / 5
    finally:
        tracemalloc.stop()
