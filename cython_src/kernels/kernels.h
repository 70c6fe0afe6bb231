/* The kernels' C interface. Matrices are row-major. Nothing here checks its arguments.
 *
 * Build with -ffp-contract=off and a gnu dialect: every fused multiply-add is written
 * out, and every other operation must round to float.
 */
#ifndef ES_KERNELS_H
#define ES_KERNELS_H

#include <stddef.h>
#include <stdint.h>

typedef ptrdiff_t es_size;

/* C = alpha * op(A) op(B) + beta * C, where op(A) is m x k and op(B) is k x n. */
typedef struct {
    int trans_a, trans_b;
    es_size m, n, k;
    float alpha, beta;
    const float *a, *b;
    float *c;
    es_size lda, ldb, ldc;
} es_gemm_args;

typedef enum {
    ES_EXP, ES_SIGMOID, ES_ERF, ES_GELU_SLOPE, ES_DISH_SLOPE, ES_MISH, ES_MISH_SLOPE,
    ES_GELU, ES_GELU_TANH, ES_TANH, ES_INVERSE_ROOT
} es_function;

/* A row of `asking` or `asked` is a query, a key and a value. The first gives the `rows` queries,
 * and the second the `keys` keys and values. `scratch` holds 2 x rows x keys floats. */
typedef struct {
    es_size rows, keys, heads, head_width;
    const float *asking, *asked;
    float *scratch, *out;
} es_attention_args;

/* lstm.h explains these. */
typedef struct {
    const int64_t *sizes;
    es_size steps, rows, width;
    int reverse;
    const float *weights;
    float *gates, *cells, *previous_hidden, *previous_cells, *hidden, *cell;
} es_lstm_args;

/* Row i of the input is the next lengths[i] keys and values. */
typedef struct {
    const uint64_t *keys;
    const float *values;
    const int64_t *lengths;
    es_size rows, classes, buckets;
    int v1_indexing;
} es_sparse_args;

/* One instruction set's build of the kernels. Every set gives the same bits. */
typedef struct {
    const char *name;
#define ES_KERNEL(name, parameters) void(*name) parameters;
#include "kernel_list.h"
#undef ES_KERNEL
} es_kernel_set;

/* The sets that this CPU can run, fastest first; NULL past the last. */
const es_kernel_set *es_supported_set(int index);

void es_hash(const uint64_t *ids, es_size count, uint32_t seed, uint32_t *keys);
void es_ngrams(const uint64_t *keys, es_size count, es_size n, uint64_t *hashes);
/* Adds to the scores from the weights or, backward, to the weights from the scores. */
void es_sparse_linear(const es_sparse_args *args, int backward, float *weights, float *scores);

#endif
