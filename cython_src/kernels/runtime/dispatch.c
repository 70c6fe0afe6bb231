/* Asks the CPU which kernel sets it can run. */
#include "kernels.h"

extern const es_kernel_set es_set_avx2, es_set_neon, es_set_portable, es_set_z14;

#if defined(__s390x__) && defined(__linux__)
#include <sys/auxv.h>
/* HWCAP_S390_VX and HWCAP_S390_VXE, which older C libraries do not name. */
#define VECTOR_FACILITIES (2048 | 8192)
#endif

static const es_kernel_set *vector_set(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &es_set_avx2 : NULL;
#elif defined(VECTOR_FACILITIES)
    return (getauxval(AT_HWCAP) & VECTOR_FACILITIES) == VECTOR_FACILITIES ? &es_set_z14 : NULL;
#elif defined(__aarch64__)
    return &es_set_neon;
#else
    return NULL;
#endif
}

const es_kernel_set *es_supported_set(int index) {
    const es_kernel_set *sets[] = {vector_set(), &es_set_portable};
    index += !sets[0];
    return index < 2 ? sets[index] : NULL;
}
