/* The kernel set for 64-bit Arm. */
#include "common.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define SET_SYMBOL es_set_neon
#define SET_NAME "neon"
#define TILE_UNROLL 8

#include "four_lanes.h"

INLINE vec fused(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }

#include "kernel_set.h"
#endif
