/* Preloaded into stock spaCy, so that BLIS runs its AVX2 kernel on every CPU that can.
 *
 * Left alone, BLIS picks other arithmetic on AVX-512 and on AMD CPUs that are newer than it is.
 * With BLIS_WITHOUT_FMA set, it plays such a host: one whose arithmetic is not the reference.
 */
#include <stdlib.h>

enum { BLIS_ARCH_HASWELL = 3, BLIS_ARCH_SANDYBRIDGE = 4 };

int bli_cpuid_query_id(void) {
    return getenv("BLIS_WITHOUT_FMA") ? BLIS_ARCH_SANDYBRIDGE : BLIS_ARCH_HASWELL;
}
