import ctypes
import platform
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from thinc.api import LayerNorm

from support.helpers import BIG_ENDIAN, SELECTED, run_code, same_bits, using_threads
from support.known_answers import noise
from thinc_endian_safe import _kernels


def test_threads_get_what_one_thread_gets(ops):
    layer, weights = LayerNorm(40).initialize(), noise(80, 120)

    def work(seed):
        rows = (1, 7, 60)[seed % 3]  # One for each of gemm's routes.
        keys = ops.hash(numpy.arange(rows), seed) % 50
        hidden = ops.gemm(ops.seq2col(ops.gather_add(noise(50, 40), keys), 1), weights, trans2=True)
        return layer.predict(ops.maxout(hidden.reshape(rows, 40, 2))[0])

    alone = list(map(work, range(24)))
    with ThreadPoolExecutor(6) as pool:
        for together, expected in zip(pool.map(work, range(24)), alone):
            same_bits(together, expected)


def test_gemm_sees_weights_that_were_updated_in_place(ops):
    x, weights = noise(60, 9), noise(40, 9, seed=1)
    before = ops.gemm(x, weights, trans2=True)
    weights *= 2
    same_bits(ops.gemm(x, weights, trans2=True), before * 2)


# Each is just enough work for two threads.
@pytest.mark.parametrize(
    "m, n, k, trans1, trans2",
    [(300, 49, 300, 0, 1), (300, 49, 300, 1, 0), (49, 300, 300, 1, 0), (9, 1100, 520, 0, 1)],
)
def test_a_shared_product_has_the_same_bits(m, n, k, trans1, trans2):
    x, y = noise(*(k, m) if trans1 else (m, k)), noise(*(n, k) if trans2 else (k, n), seed=1)
    x[3, 3], y[5, 5] = numpy.nan, numpy.inf
    alone = _kernels.gemm(x, y, None, trans1, trans2)
    with using_threads(5) as offered:
        same_bits(_kernels.gemm(x, y, None, trans1, trans2), alone)
    assert offered() == 1


def test_shared_attention_and_gelu_have_the_same_bits():
    QKV, is_key, X = noise(150, 3 * 5 * 60), numpy.arange(150) != 7, noise(380_001)
    alone = _kernels.attend(QKV, [150], is_key, 5), _kernels.gelu(X)
    with using_threads(2) as offered:
        same_bits(_kernels.attend(QKV, [150], is_key, 5), alone[0])
        same_bits(_kernels.gelu(X), alone[1])
    assert offered() == 2


def test_small_work_starts_no_thread(ops):
    with using_threads(8) as offered:
        ops.gemm(noise(25, 288), noise(288, 288), trans2=True)
        _kernels.attend(noise(30, 3 * 64), [30], numpy.ones(30), 4)
    assert not offered()


def test_threads_are_safe_under_the_callers_threads_and_across_fork():
    code = """
        import os, threading
        from support.known_answers import noise
        from thinc_endian_safe import _kernels
        x, y = noise(100, 250), noise(250, 500)
        expected, results = _kernels.gemm(x, y).tobytes(), []
        def multiply():
            results.append(_kernels.gemm(x, y).tobytes() == expected)
        callers = [threading.Thread(target=multiply) for _ in range(2)]
        for caller in callers:
            caller.start()
        if not (child := os.fork()):
            before = _kernels.parts_offered()
            multiply()
            os._exit(not results[-1] or _kernels.parts_offered() == before)
        for caller in callers:
            caller.join()
        print(os.waitpid(child, 0)[1], results, _kernels.parts_offered())
    """
    assert run_code(code, THINC_ENDIAN_SAFE_THREADS=" 2").stdout == "0 [True, True] 3\n"


def test_helpers_do_a_share_and_end_when_there_is_no_more():
    code = """
        import os, time
        from support.known_answers import noise
        from thinc_endian_safe import _kernels
        x, y = noise(100, 250), noise(250, 500)
        def by_others():
            return time.process_time() - time.thread_time()
        alone, before, deadline = len(os.listdir("/proc/self/task")), by_others(), time.time() + 60
        while by_others() < before + 0.02 and time.time() < deadline:
            _kernels.gemm(x, y)
        while len(os.listdir("/proc/self/task")) > alone and time.time() < deadline:
            time.sleep(0.01)
        print(time.time() < deadline)
    """
    done = run_code(code, THINC_ENDIAN_SAFE_THREADS="2", OPENBLAS_NUM_THREADS="1")
    assert done.stdout == "True\n"


def test_a_helper_rounds_as_its_present_caller_does():
    libm, x, y = ctypes.CDLL("libm.so.6"), noise(100, 250), noise(250, 500, seed=1)
    towards_zero = {"x86_64": 0xC00, "aarch64": 0xC00000}.get(platform.machine(), 1)

    def both_ways():
        nearest = _kernels.gemm(x, y)
        assert libm.fesetround(towards_zero) == 0
        try:
            return nearest.tobytes(), _kernels.gemm(x, y).tobytes()
        finally:
            libm.fesetround(0)

    alone = both_ways()
    with using_threads(2):
        assert {both_ways() for _ in range(2 if BIG_ENDIAN else 20)} == {alone}
    assert alone[0] != alone[1]


@pytest.mark.parametrize("value, message", [("many", "a whole number"), ("0", "from 1 to 256")])
def test_a_bad_number_of_threads_is_named(value, message):
    code = "import thinc_endian_safe._kernels"
    done = run_code(code, expect=1, THINC_ENDIAN_SAFE_THREADS=value, **SELECTED)
    assert f"THINC_ENDIAN_SAFE_THREADS must be {message}" in done.stderr
