/* As many independent fused multiply-adds as the core can issue, for at least `count` of them. */
#include <immintrin.h>

#define SUMS 12
#define SATURATE(name, features, type)                                                    \
    __attribute__((target(features))) static void name(long count) {                      \
        type sums[SUMS], factor = {0};                                                    \
        _Pragma("GCC unroll 12") for (int i = 0; i < SUMS; i++) sums[i] = factor;         \
        for (; count > 0; count -= SUMS * (long)(sizeof(type) / sizeof(float)))           \
            _Pragma("GCC unroll 12") for (int i = 0; i < SUMS; i++)                       \
                __asm__ volatile("vfmadd231ps %1, %1, %0" : "+v"(sums[i]) : "v"(factor)); \
    }

SATURATE(with_avx2, "avx2,fma", __m256)
SATURATE(with_avx512, "avx512f", __m512)

void saturate(long count) { (__builtin_cpu_supports("avx512f") ? with_avx512 : with_avx2)(count); }
