/* gemm's arithmetic: the register tile, and its special case for a single row.
 *
 * Each output starts at zero and takes one fused multiply-add per k, in order. Lanes run
 * along n, never along k, so the tile's shape cannot change a bit.
 */

#define TILE_COLS (TILE_VECS * LANES)

/* c = a . panel, or c += a . panel. The panel holds TILE_COLS floats for each k. */
INLINE void tile_of(const int rows, es_size depth, const float *a, es_size lda,
                    const float *panel, float *c, es_size ldc, int accumulate) {
    vec sums[TILE_ROWS][TILE_VECS];
    UNROLLED for (int i = 0; i < rows; i++) {
        __builtin_prefetch(c + i * ldc + TILE_COLS - 1, 1);
        UNROLLED for (int j = 0; j < TILE_VECS; j++) sums[i][j] = splat(0);
    }

#define TILE_STEP(k)                                                                          \
    UNROLLED for (int i = 0; i < rows; i++) {                                                 \
        vec left = splat(a[i * lda + (k)]);                                                   \
        UNROLLED for (int j = 0; j < TILE_VECS; j++)                                          \
            sums[i][j] = fused(left, ((const vec *)panel)[(k)*TILE_VECS + j], sums[i][j]);    \
    }
    for (es_size turns = depth / 8; turns > 0; turns--, a += 8, panel += 8 * TILE_COLS) {
        UNROLLED for (int k = 0; k < 8; k++) TILE_STEP(k)
    }
    _Pragma("GCC unroll 1") for (es_size k = 0; k < depth % 8; k++) TILE_STEP(k)
#undef TILE_STEP

    if (accumulate) {
        UNROLLED for (int i = 0; i < rows; i++)
            UNROLLED for (int j = 0; j < TILE_VECS; j++) sums[i][j] += ((vec *)(c + i * ldc))[j];
    }
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int j = 0; j < TILE_VECS; j++) ((vec *)(c + i * ldc))[j] = sums[i][j];
}

typedef void (*tile_function)(es_size, const float *, es_size, const float *, float *, es_size,
                              int);

#define DEFINE_TILE(rows)                                                                     \
    static void tile_##rows(es_size depth, const float *a, es_size lda, const float *panel,   \
                            float *c, es_size ldc, int accumulate) {                          \
        tile_of(MIN(rows, TILE_ROWS), depth, a, lda, panel, c, ldc, accumulate);              \
    }
DEFINE_TILE(1) DEFINE_TILE(2) DEFINE_TILE(3) DEFINE_TILE(4) DEFINE_TILE(5) DEFINE_TILE(6)

static const tile_function TILES[] = {NULL, tile_1, tile_2, tile_3, tile_4, tile_5, tile_6};

/* sums[j] = a . b[j], for TILE_COLS rows of b. With one row of a, a packed panel would be
 * read only once, so b is transposed in registers instead. */
static void row_tile(es_size depth, const float *a, const float *b, es_size ldb, float *sums) {
    vec running[TILE_VECS];
    UNROLLED for (int j = 0; j < TILE_VECS; j++) running[j] = splat(0);
    es_size k = 0;
    for (; k + 4 <= depth; k += 4) {
        UNROLLED for (int j = 0; j < TILE_VECS; j++) {
            vec columns[4];
            load_columns(b + j * LANES * ldb + k, ldb, columns);
            UNROLLED for (int t = 0; t < 4; t++)
                running[j] = fused(splat(a[k + t]), columns[t], running[j]);
        }
    }
    UNROLLED for (int j = 0; j < TILE_VECS; j++) ((vec *)sums)[j] = running[j];
    for (; k < depth; k++)
        for (int j = 0; j < TILE_COLS; j++) sums[j] = fmaf(a[k], b[j * ldb + k], sums[j]);
}
