/* gemm's arithmetic: the register tile.
 *
 * Each output starts at zero and takes one fused multiply-add per k, in order. Lanes run
 * along n or m, never along k, so the tile's shape cannot change a bit.
 */

/* Hides a value from the optimiser, which would otherwise give each address in the unrolled
 * loop a counter of its own, and spill them. */
#define OPAQUE(value) __asm__("" : "+r"(value))

#ifndef SPLAT_IN_TURN
#define SPLAT_IN_TURN(row, k) splat((row)[k])
#endif

INLINE void tile_step(const int rows, const int vecs, const int in_turn, vec sums[][TILE_VECS],
                      const float *const a[], es_size k, const vec *panel) {
    vec right[TILE_VECS];
    UNROLLED for (int j = 0; j < vecs; j++) right[j] = panel[k * TILE_VECS + j];
    UNROLLED for (int i = 0; i < rows; i++) {
        vec left = in_turn ? SPLAT_IN_TURN(a[i], k) : splat(a[i][k]);
        UNROLLED for (int j = 0; j < vecs; j++) sums[i][j] = fused(left, right[j], sums[i][j]);
    }
}

/* c = a . panel, or c += a . panel. The panel holds TILE_COLS floats for each k.
 * Meanwhile it fetches what lies `ahead` of each row of a, unless that is 0. */
INLINE void tile_of(const int rows, const int vecs, es_size depth, const float *first_row,
                    es_size lda, const vec *panel, float *c, es_size ldc, int accumulate,
                    es_size ahead) {
    /* Small in both directions, a tile is a corner of the matrix, and not worth much code. */
    const int turn = rows == TILE_ROWS || vecs == TILE_VECS ? TILE_UNROLL : 4;
    vec sums[TILE_ROWS][TILE_VECS];
    const float *a[TILE_ROWS];
    UNROLLED for (int i = 0; i < rows; i++) {
        a[i] = first_row + i * lda;
        UNROLLED for (int j = 0; j < vecs; j++) sums[i][j] = splat(0);
    }
    for (es_size turns = depth / turn; turns > 0; turns--) {
        UNROLLED for (int k = 0; k < turn; k++) tile_step(rows, vecs, 1, sums, a, k, panel);
        UNROLLED for (int i = 0; i < rows; i++) {
            if (ahead)
                __builtin_prefetch(a[i] + ahead, 0, 2);
            a[i] += turn;
            OPAQUE(a[i]);
        }
        panel += turn * TILE_VECS;
        OPAQUE(panel);
    }
    _Pragma("GCC unroll 1") for (es_size k = 0; k < depth % turn; k++)
        tile_step(rows, vecs, 0, sums, a, k, panel);

    if (accumulate) {
        UNROLLED for (int i = 0; i < rows; i++)
            UNROLLED for (int j = 0; j < vecs; j++) sums[i][j] += ((vec *)(c + i * ldc))[j];
    }
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int j = 0; j < vecs; j++) ((vec *)(c + i * ldc))[j] = sums[i][j];
}

typedef void (*tile_function)(es_size, const float *, es_size, const float *, float *, es_size,
                              int);

#define DEFINE_TILE(rows, vecs)                                                               \
    static void tile_##rows##x##vecs(es_size depth, const float *a, es_size lda,              \
                                     const float *panel, float *c, es_size ldc, int add) {    \
        if (rows > TILE_ROWS || vecs > TILE_VECS)                                             \
            return;                                                                           \
        UNROLLED for (int i = 0; i < rows; i++)                                               \
            __builtin_prefetch(c + i * ldc + vecs * LANES - 1, 1);                            \
        tile_of(MIN(rows, TILE_ROWS), MIN(vecs, TILE_VECS), depth, a, lda,                    \
                (const vec *)panel, c, ldc, add, 0);                                          \
    }
#define NAME_TILE(rows, vecs) [rows][vecs] = tile_##rows##x##vecs,
#define EACH_WIDTH(DO, rows) DO(rows, 1) DO(rows, 2) DO(rows, 3) DO(rows, 4)
#define EACH_TILE(DO)                                                                         \
    EACH_WIDTH(DO, 1) EACH_WIDTH(DO, 2) EACH_WIDTH(DO, 3) EACH_WIDTH(DO, 4)                   \
    EACH_WIDTH(DO, 5) EACH_WIDTH(DO, 6) EACH_WIDTH(DO, 7) EACH_WIDTH(DO, 8)

EACH_TILE(DEFINE_TILE)
static const tile_function TILES[9][5] = {EACH_TILE(NAME_TILE)};
_Static_assert(TILE_ROWS <= 8 && TILE_VECS <= 4, "TILES has no function for so large a tile");

INLINE tile_function tile_for(es_size rows, es_size cols) {
    return TILES[rows][(size_t)(cols + LANES - 1) / LANES];
}

/* The next tile's share of what is left. The last few share evenly: a thin tile would wait on
 * its own sums. */
INLINE es_size next_share(es_size left, const es_size most) {
    if (left > 3 * most)
        return most;
    const es_size tiles = (left + most - 1) / most;
    return (left + tiles - 1) / tiles;
}
