/* The kernel set for IBM z14 and later, the first machines with float32 vectors. */
#ifdef __s390x__

/* A baseline of z14 or later needs no switch, and GCC cannot inline across a switch downwards. */
#if !defined(__ARCH__) || __ARCH__ < 12 || !defined(__VX__)
#define SWITCHES_TARGET
#endif

/* Before any header: with _FORTIFY_SOURCE, the C library's inline functions must switch too. */
#if defined(SWITCHES_TARGET) && !defined(__clang__)
#pragma GCC target("arch=z14,vx")
#endif

#include "common.h"

/* The features are named, since a driver may have turned them off by name for the baseline. */
#if defined(SWITCHES_TARGET) && defined(__clang__)
#pragma clang attribute push( \
    __attribute__((target("arch=z14,vector,vector-enhancements-1"))), apply_to = function)
#endif

#define SET_SYMBOL es_set_z14
#define SET_NAME "z14"
#define TILE_UNROLL 32

#include "four_lanes.h"

INLINE vec fused(vec a, vec b, vec c) { return __builtin_s390_vfmasb(a, b, c); }

#include "kernel_set.h"

#if defined(SWITCHES_TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif
#endif
