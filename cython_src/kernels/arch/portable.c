/* The kernel set for any CPU: a "vector" is one float. */
#include "common.h"

#define SET_SYMBOL es_set_portable
#define SET_NAME "portable"
#define TILE_UNROLL 8
#define LANES 1
#define TILE_ROWS 3
#define TILE_VECS 3
#define BLOCK_COLS 288
#define STRIP_ROWS 24
#define FETCHES_AHEAD 0

typedef float vec;

INLINE vec splat(float x) { return x; }
INLINE vec fused(vec a, vec b, vec c) { return fmaf(a, b, c); }

INLINE void load_columns(const float *p, es_size ld, vec v[4]) {
    (void)ld;
    UNROLLED for (int t = 0; t < 4; t++) v[t] = p[t];
}

#include "kernel_set.h"
