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
    ES_GELU, ES_GELU_TANH, ES_TANH, ES_INVERSE_ROOT, ES_LSTM_SIGMOID
} es_function;

/* A row of `asking` or `asked` is a query, a key and a value. The first gives the `rows` queries,
 * and the second the `keys` keys and values. */
typedef struct {
    int threads;
    es_size rows, keys, heads, head_width;
    const float *asking, *asked;
    float *scratch, *out;
} es_attention_args;

/* A maxout of `pieces` pieces, and then a layer norm with this gain and shift. */
typedef struct {
    es_size inputs, width, pieces;
    const float *weights, *bias, *gain, *shift;
} es_maxout_layer;

/* One of Thinc's HashEmbed layers, and the column of features that it reads. */
typedef struct {
    const float *vectors;
    es_size width, column;
    uint32_t rows, seed;
} es_hash_table;

/* Runs a layer for the listed rows of `out`, which ascend. With tables, a row's input is what they
 * give for its features, followed by its row of x. Without, it is the window of x within `reach`
 * of the row, and the row of x is added to the result. */
typedef struct {
    es_maxout_layer layer;
    const es_hash_table *tables;
    const uint64_t *features;
    const int64_t *rows;
    const float *x;
    es_size table_count, feature_count, row_count, x_rows, x_width, reach;
    int threads;
    float *scratch, *out;
} es_encoder_args;

/* No set's panels are wider than this. */
enum { ES_MOST_PANEL_ROWS = 48 };

/* A cache line. Panels start on one, and no two threads have scratch space in the same. */
#if defined(__s390x__)
enum { ES_LINE_FLOATS = 64 };
#elif defined(__powerpc64__)
enum { ES_LINE_FLOATS = 32 };
#else
enum { ES_LINE_FLOATS = 16 };
#endif

/* The floats of scratch space that each thread needs. */
static inline es_size es_encoder_scratch(const es_maxout_layer *l) {
    return ES_MOST_PANEL_ROWS * (2 * l->inputs + l->width * (l->pieces + 1)) + ES_LINE_FLOATS;
}

static inline es_size es_attention_scratch(es_size rows, es_size keys) {
    return 2 * rows * keys + ES_LINE_FLOATS;
}

/* `features` is what each token adds to the hidden layer in each role. `hidden` is scratch space
 * for (states + pieces) x width floats, and `panels` for the weights of whole panels of classes.
 * Without `class_bias` there is no upper layer, and the hidden one gives the scores. */
typedef struct {
    es_size feature_count, width, pieces, classes, unseen_count;
    const float *features, *hidden_bias, *class_bias;
    const int64_t *unseen;
    float *panels, *hidden;
} es_parser_args;

/* One instruction set's build of the kernels. Every set gives the same bits. */
typedef struct {
    const char *name;
#define ES_KERNEL(name, parameters) void(*name) parameters;
#include "kernel_list.h"
#undef ES_KERNEL
} es_kernel_set;

/* The sets that this CPU can run, fastest first; NULL past the last. */
const es_kernel_set *es_supported_set(int index);

enum { ES_MOST_THREADS = 256 };
void es_use_threads(int count);
int es_threads(void);
uint64_t es_parts_offered(void); /* To other threads, since the process began. */

/* Calls `task` on parts of the items, in at most `threads` threads if there is work enough. Each
 * part but the last is a multiple of `grain`. */
typedef void (*es_task)(const void *args, int part, es_size start, es_size end);
void es_share(es_task task, const void *args, int threads, es_size items, es_size grain,
              double multiply_adds);

/* first[i] is the earliest row with row i's input. The rows that are their own go to `distinct`,
 * and their number is returned. `slot_count` is a power of two. */
es_size es_find_distinct(const es_encoder_args *args, int64_t *slots, es_size slot_count,
                         int64_t *first, int64_t *distinct);

void es_hash(const uint64_t *ids, es_size count, uint32_t seed, uint32_t *keys);
void es_ngrams(const uint64_t *keys, es_size count, es_size n, uint64_t *hashes);
void es_sparse_buckets(const uint64_t *keys, es_size count, es_size length, int v1_indexing,
                       int64_t *buckets);
/* Adds to one row's scores from the weights or, backward, to the weights from its scores. */
void es_sparse_linear(const int64_t *buckets, const float *values, es_size count, es_size classes,
                      es_size class_step, int backward, float *weights, float *scores);

#endif
