"""gemm beside stock BLIS and NumPy's OpenBLAS on one thread, each through `ops.gemm`."""

import os
from functools import partial

from measure import (
    COUNTING,
    at_fma_peak,
    avx2_blis,
    cost,
    in_process,
    kernels_in_use,
    print_table,
    verdict,
)

SHAPES = [(25, 288, 288), (37, 288, 384), (25, 1024, 64), (512, 288, 288), (1, 64, 64)]
TRANSFORMER = (512, 3072, 768)
LARGEST = (8192, 288, 576)


def least_costs(functions, multiply_adds):
    """The cost of one call of each. They take turns, so that a busy spell hits them all."""
    rounds, calls = (
        (1, 1 + 10**5 // multiply_adds) if COUNTING else (60, 1 + 10**7 // multiply_adds)
    )
    if not COUNTING or multiply_adds < 10**7:
        for function in functions:
            function()
    costs = [[cost(function, calls) for function in functions] for _ in range(rounds)]
    return list(map(min, zip(*costs)))


def measure(shape):
    import numpy
    from thinc.api import NumpyOps

    from thinc_endian_safe import EndianSafeOps

    m, n, k = shape
    x, weights = (numpy.random.RandomState(0).randn(rows, k).astype("f") for rows in (m, n))
    peers = (EndianSafeOps(), NumpyOps(), NumpyOps(use_blis=False))
    functions = [partial(ops.gemm, x, weights, trans2=True) for ops in peers]
    if shape == LARGEST and "FMA_PEAK" in os.environ:
        functions.append(partial(at_fma_peak, m * n * k))
    return [each / (m * n * k) for each in least_costs(functions, m * n * k)]


def gain_of_two_threads():
    import numpy

    from thinc_endian_safe import _kernels

    m, n, k = TRANSFORMER
    x, weights = (numpy.random.RandomState(0).randn(rows, k).astype("f") for rows in (m, n))

    def multiply(threads):
        _kernels.use_threads(threads)
        _kernels.gemm(x, weights, None, False, True)

    one, two = least_costs([partial(multiply, 1), partial(multiply, 2)], m * n * k)
    return one / two


def measure_all():
    return {
        shape: measure(shape) for shape in SHAPES + ([] if COUNTING else [TRANSFORMER, LARGEST])
    }


def main():
    results = in_process(measure_all, mode="off", **avx2_blis())
    unit = "instructions per multiply-add" if COUNTING else "GFLOP/s"
    rows = [[f"gemm, {unit}", "Ours", "BLIS", "OpenBLAS", "No worse than either"]]
    for shape, (ours, blis, openblas, *_) in results.items():
        shown = [f"{c:.3f}" if COUNTING else f"{2e-9 / c:.1f}" for c in (ours, blis, openblas)]
        rows.append(["x".join(map(str, shape)), *shown, verdict(ours <= min(blis, openblas))])
    print_table(rows)
    print(in_process(kernels_in_use, mode="off", **avx2_blis()))
    if COUNTING:
        print("At most 0.40 on 512x288x288:", verdict(results[512, 288, 288][0] <= 0.40))
        return
    if len(results[LARGEST]) == 4:
        ours, *_, peak = results[LARGEST]
        print(f"The last is {peak / ours:.0%} of the core's FMA peak of {2e-9 / peak:.1f} GFLOP/s.")
    gain = in_process(gain_of_two_threads, mode="off")
    print(f"Two threads on 512x3072x768: {gain:.2f}x. At least 1.7x: {verdict(gain >= 1.7)}")


if __name__ == "__main__":
    main()
