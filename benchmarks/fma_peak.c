/* As many independent AVX2 fused multiply-adds as the core can issue. Returns the multiply-adds. */
#include <immintrin.h>

__attribute__((target("avx2,fma"))) long saturate(long turns) {
    __m256 sums[12], factor = _mm256_set1_ps(1);
#pragma GCC unroll 12
    for (int i = 0; i < 12; i++) sums[i] = _mm256_setzero_ps();
    for (long turn = 0; turn < turns; turn++)
#pragma GCC unroll 12
        for (int i = 0; i < 12; i++)
            __asm__ volatile("vfmadd231ps %1, %1, %0" : "+x"(sums[i]) : "x"(factor));
    return turns * 12 * 8;
}
