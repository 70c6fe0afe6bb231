/* The kernel set for x86-64 with AVX-512. */
#include "common.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512vl,avx512dq,fma"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512vl,avx512dq,fma")
#endif

#define SET_SYMBOL es_set_avx512
#define SET_NAME "avx512"
#define TILE_UNROLL 4
#define LANES 16
#define TILE_ROWS 8
#define TILE_VECS 3
#define BLOCK_COLS 288
#define STRIP_ROWS 24
#define FETCHES_AHEAD 1

typedef float vec __attribute__((vector_size(64), aligned(4), may_alias));

INLINE vec splat(float x) { return _mm512_set1_ps(x); }

/* With the intrinsic, GCC moves the running sums from register to register. */
INLINE vec fused(vec a, vec b, vec c) {
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
    return c;
}

INLINE void load_columns(const float *p, es_size ld, vec v[4]) {
    /* Rows i, i + 4, i + 8 and i + 12 share a register, so that no shuffle crosses a quarter. */
    __m512 rows[4];
    UNROLLED for (int i = 0; i < 4; i++) {
        rows[i] = _mm512_castps128_ps512(_mm_loadu_ps(p + i * ld));
        rows[i] = _mm512_insertf32x4(rows[i], _mm_loadu_ps(p + (i + 4) * ld), 1);
        rows[i] = _mm512_insertf32x4(rows[i], _mm_loadu_ps(p + (i + 8) * ld), 2);
        rows[i] = _mm512_insertf32x4(rows[i], _mm_loadu_ps(p + (i + 12) * ld), 3);
    }
    __m512 front01 = _mm512_unpacklo_ps(rows[0], rows[1]);
    __m512 front23 = _mm512_unpacklo_ps(rows[2], rows[3]);
    __m512 back01 = _mm512_unpackhi_ps(rows[0], rows[1]);
    __m512 back23 = _mm512_unpackhi_ps(rows[2], rows[3]);
    v[0] = _mm512_shuffle_ps(front01, front23, 0x44);
    v[1] = _mm512_shuffle_ps(front01, front23, 0xee);
    v[2] = _mm512_shuffle_ps(back01, back23, 0x44);
    v[3] = _mm512_shuffle_ps(back01, back23, 0xee);
}

#include "kernel_set.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
