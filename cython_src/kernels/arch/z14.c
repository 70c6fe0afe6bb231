/* The kernel set for IBM z14 and later, the first machines with float32 vectors. */
#include "common.h"

#ifdef __s390x__

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("arch=z14"))), apply_to = function)
#else
#pragma GCC target("arch=z14")
#endif

#define SET_SYMBOL es_set_z14
#define SET_NAME "z14"
#define TILE_UNROLL 32

#include "four_lanes.h"

INLINE vec fused(vec a, vec b, vec c) { return __builtin_s390_vfmasb(a, b, c); }

#include "kernel_set.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
