/* The kernel set for POWER7 and later, in either byte order. */
#ifdef __powerpc64__

/* Before any header: with _FORTIFY_SOURCE, the C library's inline functions must switch too. */
#if !defined(__VSX__) && !defined(__clang__)
#pragma GCC target("cpu=power7,vsx")
#endif

#include "common.h"

#if !defined(__VSX__) && defined(__clang__)
#define SWITCHES_TARGET
#pragma clang attribute push(__attribute__((target("altivec,vsx"))), apply_to = function)
#endif

#define SET_SYMBOL es_set_vsx
#define SET_NAME "vsx"
#define TILE_UNROLL 8

#include "four_lanes.h"

/* By name, because the compiler might choose AltiVec's instruction, which drops subnormals. */
INLINE vec fused(vec a, vec b, vec c) {
    __asm__("xvmaddasp %x0, %x1, %x2" : "+wa"(c) : "wa"(a), "wa"(b));
    return c;
}

/* Before POWER9, a single float takes three instructions to reach every lane. */
INLINE vec splat_in_turn(const float *row, es_size k) {
    const vec four = ((const vec *)row)[k / 4];
    return (vec){four[k % 4], four[k % 4], four[k % 4], four[k % 4]};
}
#define SPLAT_IN_TURN splat_in_turn

#include "kernel_set.h"

#ifdef SWITCHES_TARGET
#pragma clang attribute pop
#endif
#endif
