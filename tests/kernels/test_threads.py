from concurrent.futures import ThreadPoolExecutor

import numpy
from thinc.api import LayerNorm

from support.helpers import same_bits
from support.known_answers import noise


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
