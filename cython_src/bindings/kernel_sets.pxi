# The C interface, and the choice of instruction set and of the number of threads.

from . import settings

ctypedef const float *input_floats
ctypedef float *output_floats

cdef extern from "kernels.h" nogil:
    ctypedef Py_ssize_t size "es_size"

    ctypedef struct es_gemm_args:
        bint trans_a, trans_b
        size m, n, k
        float alpha, beta
        input_floats a, b
        output_floats c
        size lda, ldb, ldc

    ctypedef enum es_function:
        ES_EXP, ES_SIGMOID, ES_ERF, ES_GELU_SLOPE, ES_DISH_SLOPE, ES_MISH, ES_MISH_SLOPE,
        ES_GELU, ES_GELU_TANH, ES_TANH, ES_INVERSE_ROOT, ES_LSTM_SIGMOID

    ctypedef struct es_attention_args:
        int threads
        size rows, keys, heads, head_width
        input_floats asking, asked
        output_floats scratch, out

    ctypedef struct es_maxout_layer:
        size inputs, width, pieces
        input_floats weights, bias, gain, shift

    ctypedef struct es_hash_table:
        input_floats vectors
        size width, column
        uint32_t rows, seed

    ctypedef struct es_encoder_args:
        es_maxout_layer layer
        const es_hash_table *tables
        const uint64_t *features
        const int64_t *rows
        input_floats x
        size table_count, feature_count, row_count, x_rows, x_width, reach
        int threads
        output_floats scratch, out

    ctypedef struct es_parser_args:
        size feature_count, width, pieces, classes, unseen_count
        input_floats features, hidden_bias, class_bias
        const int64_t *unseen
        output_floats panels, hidden

    # The C compiler checks each call against kernel_list.h.
    ctypedef void (*kernel)(...) noexcept nogil

    ctypedef struct es_kernel_set:
        const char *name
        kernel gemm, gemm_double, axpy, layer_norm, backprop_layer_norm, maxout, adam, norm
        kernel activate, softmax, row_sums, reduce_mean, attend, encode, pack_classes, score_states

    enum:
        ES_MOST_PANEL_ROWS, ES_MOST_THREADS, ES_LINE_FLOATS

    const es_kernel_set *es_supported_set(int)
    void es_use_threads(int)
    int es_threads()
    uint64_t es_parts_offered()
    size es_encoder_scratch(es_maxout_layer *)
    size es_attention_scratch(size, size)
    size es_find_distinct(es_encoder_args *, int64_t *, size, int64_t *, int64_t *)
    void es_hash(uint64_t *, size, uint32_t, uint32_t *)
    void es_ngrams(uint64_t *, size, size, uint64_t *)
    void es_sparse_buckets(uint64_t *, size, size, bint, int64_t *)
    void es_sparse_linear(int64_t *, float *, size, size, size, bint, float *, float *)


cdef const es_kernel_set *kernels = es_supported_set(0)


def supported_kernels():
    """The names of the kernel sets that this CPU can run, fastest first."""
    names = []
    while es_supported_set(len(names)):
        names.append(es_supported_set(len(names)).name.decode())
    return names


def current_kernel():
    return kernels.name.decode()


def use_kernel(name):
    global kernels
    names = supported_kernels()
    if name not in names:
        raise ValueError(
            f"{settings.KERNEL} is {name!r}, but this CPU can run only: {', '.join(names)}"
        )
    kernels = es_supported_set(names.index(name))


def threads():
    return es_threads()


def use_threads(count):
    if not 1 <= count <= ES_MOST_THREADS:
        raise ValueError(f"{settings.THREADS} must be from 1 to {ES_MOST_THREADS}, not {count}")
    es_use_threads(count)


def parts_offered():
    """How many parts of its work this process has offered to other threads so far."""
    return es_parts_offered()


use_kernel(settings.forced_kernel() or current_kernel())
use_threads(settings.threads())
