# The C interface, and the choice of instruction set and of the number of threads.

from . import settings

cdef extern from "kernels.h" nogil:
    ctypedef Py_ssize_t size "es_size"

    ctypedef struct es_gemm_args:
        bint trans_a, trans_b
        size m, n, k
        float alpha, beta
        const float *a
        const float *b
        float *c
        size lda, ldb, ldc

    ctypedef enum es_function:
        ES_EXP, ES_SIGMOID, ES_ERF, ES_GELU_SLOPE, ES_DISH_SLOPE, ES_MISH, ES_MISH_SLOPE,
        ES_GELU, ES_GELU_TANH, ES_TANH, ES_INVERSE_ROOT

    ctypedef struct es_attention_args:
        int threads
        size rows, keys, heads, head_width
        const float *asking
        const float *asked
        float *scratch
        float *out

    ctypedef struct es_maxout_layer:
        size inputs, width, pieces
        const float *weights
        const float *bias
        const float *gain
        const float *shift

    ctypedef struct es_hash_table:
        const float *vectors
        size width, column
        uint32_t rows, seed

    ctypedef struct es_encoder_args:
        es_maxout_layer layer
        const es_hash_table *tables
        const uint64_t *features
        const int64_t *rows
        const float *x
        size table_count, feature_count, row_count, x_rows, x_width, reach
        int threads
        float *scratch
        float *out

    ctypedef struct es_parser_args:
        size feature_count, width, pieces, classes, unseen_count
        const float *features
        const float *hidden_bias
        const float *class_bias
        const int64_t *unseen
        float *panels
        float *hidden

    ctypedef struct es_lstm_args:
        const int64_t *sizes
        size steps, rows, width
        bint reverse
        const float *weights
        float *gates
        float *cells
        float *previous_hidden
        float *previous_cells
        float *hidden
        float *cell

    ctypedef struct es_sparse_args:
        const uint64_t *keys
        const float *values
        const int64_t *lengths
        size rows, classes, buckets
        bint v1_indexing

    ctypedef struct es_kernel_set:
        const char *name
        void (*gemm)(const es_gemm_args *) noexcept nogil
        void (*gemm_double)(double *, double *, size, size, size, double *) noexcept nogil
        void (*axpy)(int, float, const float *, int, float *, int) noexcept nogil
        void (*gather_add)(float *, size, int64_t *, size, size, float *) noexcept nogil
        void (*scatter_add)(float *, size, int64_t *, size, float *) noexcept nogil
        void (*layer_norm)(float *, size, size, float *, float *, float *, float *) noexcept nogil
        void (*backprop_layer_norm)(
            float *, float *, float *, size, size, float *, float *, float *, float *
        ) noexcept nogil
        void (*maxout)(float *, size, size, float *, int32_t *) noexcept nogil
        void (*seq2col)(float *, size, int64_t *, size, size, float *) noexcept nogil
        void (*backprop_seq2col)(float *, size, int64_t *, size, size, float *) noexcept nogil
        void (*adam)(
            float *, float *, float *, float *, size, float, float, float, float
        ) noexcept nogil
        void (*update_averages)(float *, float *, size, float) noexcept nogil
        void (*norm)(float *, size, double *) noexcept nogil
        void (*activate)(es_function, float *, size, float, float *) noexcept nogil
        void (*softmax)(float *, size, size, float *) noexcept nogil
        void (*row_sums)(float *, size, size, float *) noexcept nogil
        void (*reduce_mean)(float *, size, int64_t *, size, float *) noexcept nogil
        void (*lstm)(es_lstm_args *, float *, float *) noexcept nogil
        void (*backprop_lstm)(es_lstm_args *, float *, float *) noexcept nogil
        void (*add_and_normalize)(
            float *, float *, size, size, float *, float *, float, float *
        ) noexcept nogil
        void (*attend)(es_attention_args *) noexcept nogil
        void (*encode)(es_encoder_args *) noexcept nogil
        void (*pack_classes)(es_parser_args *, float *) noexcept nogil
        void (*score_states)(es_parser_args *, int32_t *, size, float *) noexcept nogil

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
    void es_sparse_buckets(es_sparse_args *, size, int64_t *)
    void es_sparse_linear(es_sparse_args *, bint, float *, float *)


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
