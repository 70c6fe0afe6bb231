/* The sizes that follow from a set's own, and what gemm needs of them. */

/* Part of the result, not a tuning knob: BLIS on AVX2 x86 sums k in blocks of this size. */
#define BLOCK_DEPTH 256
#define TILE_COLS (TILE_VECS * LANES)
/* Threads split a result into whole panels, and no finer than a cache line. */
#define SPLIT_GRAIN ((ES_LINE_FLOATS + TILE_COLS - 1) / TILE_COLS * TILE_COLS)

_Static_assert(sizeof(vec) == LANES * sizeof(float), "a vec is LANES floats");
_Static_assert(BLOCK_COLS % TILE_COLS == 0, "a block is whole panels");
_Static_assert(STRIP_ROWS % TILE_ROWS == 0, "a strip is whole tiles");
_Static_assert(TILE_UNROLL % 4 == 0 && BLOCK_DEPTH % TILE_UNROLL == 0, "a block is whole turns");
_Static_assert(BLOCK_DEPTH * (TILE_COLS + STRIP_ROWS) * sizeof(float) <= 80 << 10,
               "a panel and a strip must fit the stack of any thread");

/* s390x aligns its stack and its heap to 8 bytes only. A buffer has ES_LINE_FLOATS to spare. */
INLINE float *on_a_line(float *buffer) {
    return buffer + -((uintptr_t)buffer / sizeof *buffer) % ES_LINE_FLOATS;
}
