/* The kernel set for x86-64 with AVX2 and FMA. */
#include "common.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define SET_SYMBOL es_set_avx2
#define SET_NAME "avx2"
#define TILE_UNROLL 8
#define LANES 8
#define TILE_ROWS 6
#define TILE_VECS 2
#define BLOCK_COLS 288
#define STRIP_ROWS 24
#define FETCHES_AHEAD 1

typedef float vec __attribute__((vector_size(32), aligned(4), may_alias));

INLINE vec splat(float x) { return _mm256_set1_ps(x); }

/* With the intrinsic, GCC moves the running sums from register to register. */
INLINE vec fused(vec a, vec b, vec c) {
    __asm__("vfmadd231ps %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
    return c;
}

INLINE void load_columns(const float *p, es_size ld, vec v[4]) {
    /* Rows i and i + 4 share a register, so that no shuffle has to cross its halves. */
    __m256 rows[4];
    UNROLLED for (int i = 0; i < 4; i++)
        rows[i] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(p + i * ld)),
                                       _mm_loadu_ps(p + (i + 4) * ld), 1);
    __m256 front01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    __m256 front23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 back01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 back23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    v[0] = _mm256_shuffle_ps(front01, front23, 0x44);
    v[1] = _mm256_shuffle_ps(front01, front23, 0xee);
    v[2] = _mm256_shuffle_ps(back01, back23, 0x44);
    v[3] = _mm256_shuffle_ps(back01, back23, 0xee);
}

#include "kernel_set.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
