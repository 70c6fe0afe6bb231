/* Asks the CPU which kernel sets it can run. */
#include "kernels.h"

extern const es_kernel_set es_set_avx2, es_set_avx512, es_set_neon, es_set_portable, es_set_vsx,
    es_set_z14;

#ifdef __linux__
#include <sys/auxv.h>
#define HAS_ALL(bits) ((getauxval(AT_HWCAP) & (bits)) == (bits))
#endif

const es_kernel_set *es_supported_set(int index) {
    const es_kernel_set *sets[3];
    int count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
            __builtin_cpu_supports("avx512dq"))
            sets[count++] = &es_set_avx512;
        sets[count++] = &es_set_avx2;
    }
#elif defined(__s390x__) && defined(HAS_ALL)
    /* HWCAP_S390_VX and HWCAP_S390_VXE, which older C libraries do not name. */
    if (HAS_ALL(2048 | 8192))
        sets[count++] = &es_set_z14;
#elif defined(__powerpc64__) && defined(HAS_ALL)
    if (HAS_ALL(PPC_FEATURE_HAS_VSX))
        sets[count++] = &es_set_vsx;
#elif defined(__aarch64__)
    sets[count++] = &es_set_neon;
#endif
    sets[count++] = &es_set_portable;
    return index < count ? sets[index] : NULL;
}
