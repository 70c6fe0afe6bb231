/* gemm's arithmetic: the register tile, and its special case for a single row.
 *
 * Each output starts at zero and takes one fused multiply-add per k, in order. Lanes run
 * along n, never along k, so the tile's shape cannot change a bit.
 */

#define TILE_COLS (TILE_VECS * LANES)

/* Hides a value from the optimiser, which would otherwise give each address in the unrolled
 * loop a counter of its own, and spill them. */
#define OPAQUE(value) __asm__("" : "+r"(value))

INLINE void tile_step(const int rows, vec sums[][TILE_VECS], const float *const a[], es_size k,
                      const vec *panel) {
    vec right[TILE_VECS];
    UNROLLED for (int j = 0; j < TILE_VECS; j++) right[j] = panel[k * TILE_VECS + j];
    UNROLLED for (int i = 0; i < rows; i++) {
        vec left = splat(a[i][k]);
        UNROLLED for (int j = 0; j < TILE_VECS; j++) sums[i][j] = fused(left, right[j], sums[i][j]);
    }
}

/* c = a . panel, or c += a . panel. The panel holds TILE_COLS floats for each k. */
INLINE void tile_of(const int rows, es_size depth, const float *first_row, es_size lda,
                    const vec *panel, float *c, es_size ldc, int accumulate) {
    vec sums[TILE_ROWS][TILE_VECS];
    const float *a[TILE_ROWS];
    UNROLLED for (int i = 0; i < rows; i++) {
        a[i] = first_row + i * lda;
        __builtin_prefetch(c + i * ldc + TILE_COLS - 1, 1);
        UNROLLED for (int j = 0; j < TILE_VECS; j++) sums[i][j] = splat(0);
    }
    for (es_size turns = depth / TILE_UNROLL; turns > 0; turns--) {
        UNROLLED for (int k = 0; k < TILE_UNROLL; k++) tile_step(rows, sums, a, k, panel);
        UNROLLED for (int i = 0; i < rows; i++) {
            a[i] += TILE_UNROLL;
            OPAQUE(a[i]);
        }
        panel += TILE_UNROLL * TILE_VECS;
    }
    _Pragma("GCC unroll 1") for (es_size k = 0; k < depth % TILE_UNROLL; k++)
        tile_step(rows, sums, a, k, panel);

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
        tile_of(MIN(rows, TILE_ROWS), depth, a, lda, (const vec *)panel, c, ldc, accumulate); \
    }
DEFINE_TILE(1) DEFINE_TILE(2) DEFINE_TILE(3) DEFINE_TILE(4) DEFINE_TILE(5) DEFINE_TILE(6)

static const tile_function TILES[] = {NULL, tile_1, tile_2, tile_3, tile_4, tile_5, tile_6};

/* sums[j] = a . b[j], for TILE_COLS rows of b. With one row of a, a packed panel would be
 * read only once, so b is transposed in registers instead. */
OUT_OF_LINE void row_tile(es_size depth, const float *a, const float *b, es_size ldb,
                          float *sums) {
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
