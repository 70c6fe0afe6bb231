/* Preloaded into stock spaCy, so that BLIS runs its AVX2 kernel on every CPU that can.
 *
 * Left alone, BLIS picks other arithmetic on AVX-512 and on AMD CPUs that are newer than it is.
 */
enum { BLIS_ARCH_HASWELL = 3 };

int bli_cpuid_query_id(void) { return BLIS_ARCH_HASWELL; }
