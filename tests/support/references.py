"""The kernels' specifications, in plain Python and elementwise NumPy."""

import struct

import numpy

MASK = 2**64 - 1


def fused(a, b, c):
    """float32 a * b + c, rounded once: the float64 sum is first rounded to odd."""
    product, c = a.astype("d") * b.astype("d"), c.astype("d")
    total = product + c
    from_c = total - product
    error = (product - (total - from_c)) + (c - from_c)
    inexact_and_even = (error != 0) & (total.view("uint64") & numpy.uint64(1) == 0)
    nudged = numpy.nextafter(total, numpy.copysign(numpy.inf, error))
    return numpy.where(inexact_and_even, nudged, total).astype("f")


def gemm(x, y):
    total = numpy.zeros((len(x), y.shape[1]), "f")
    for start in range(0, len(y), 256):
        block = numpy.zeros_like(total)
        for k in range(start, min(start + 256, len(y))):
            block = fused(x[:, k, None], y[None, k], block)
        total += block
    return total


def pairwise_sum(values):
    count = len(values)
    if count > 128:
        half = count // 2 - count // 2 % 8
        return pairwise_sum(values[:half]) + pairwise_sum(values[half:])
    if count < 8:
        return sum(values, numpy.float32(0))
    whole = count - count % 8
    sums = [sum(values[lane + 8 : whole : 8], values[lane]) for lane in range(8)]
    while len(sums) > 1:
        sums = [left + right for left, right in zip(sums[::2], sums[1::2])]
    return sum(values[whole:], sums[0])


def murmur2_64(keys):
    factor = 0xC6A4A7935BD1E995
    state = 8 * len(keys) * factor & MASK
    for key in keys:
        key = key * factor & MASK
        key = (key ^ key >> 47) * factor & MASK
        state = (state ^ key) * factor & MASK
    state = (state ^ state >> 47) * factor & MASK
    return state ^ state >> 47


def murmur3_128(key, seed):
    def finish(state):
        for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            state = (state ^ state >> 33) * factor & MASK
        return state ^ state >> 33

    key = key * 0x87C37B91114253D5 & MASK
    key = (key << 31 | key >> 33) * 0x4CF5AD432745937F & MASK
    first, second = seed ^ key ^ 8, seed ^ 8
    first = first + second & MASK
    first, second = finish(first), finish(first + second & MASK)
    first = first + second & MASK
    return list(struct.unpack("<4I", struct.pack("<2Q", first, first + second & MASK)))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def strided(array):
    return numpy.repeat(array, 2, axis=-1)[..., ::2]


def unaligned(array):
    return numpy.frombuffer(bytearray(b"?" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


WRITABLE_LAYOUTS = [
    numpy.array,
    strided,
    unaligned,
    numpy.asfortranarray,
    lambda array: array[::-1].copy()[::-1],
    lambda array: array.astype(array.dtype.newbyteorder("S")),
]
LAYOUTS = [*WRITABLE_LAYOUTS, read_only]


def disguise(rng, array, layouts=LAYOUTS):
    """The same values, laid out in one of the ways that a caller might pass them."""
    return layouts[rng.randint(len(layouts))](array)
