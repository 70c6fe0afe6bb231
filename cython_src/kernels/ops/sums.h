/* Sums in the pairwise order that NumPy gives contiguous float32 on x86. */

/* There are eight running sums, however wide the vectors are. */
#if LANES > 8
#define NARROW_LANES 8
typedef float narrow_vec __attribute__((vector_size(32), aligned(4), may_alias));
#else
#define NARROW_LANES LANES
typedef vec narrow_vec;
#endif

static float pairwise(const float *x, es_size count) {
    if (count > 128) {
        es_size half = count / 16 * 8;
        return pairwise(x, half) + pairwise(x + half, count - half);
    }
    float total = 0;
    es_size i = 0;
    if (count >= 8) {
        union {
            narrow_vec vectors[8 / NARROW_LANES];
            float at[8];
        } sums;
        UNROLLED for (int j = 0; j < 8 / NARROW_LANES; j++)
            sums.vectors[j] = ((const narrow_vec *)x)[j];
        for (i = 8; i + 8 <= count; i += 8)
            UNROLLED for (int j = 0; j < 8 / NARROW_LANES; j++)
                sums.vectors[j] += ((const narrow_vec *)(x + i))[j];
        total = ((sums.at[0] + sums.at[1]) + (sums.at[2] + sums.at[3])) +
                ((sums.at[4] + sums.at[5]) + (sums.at[6] + sums.at[7]));
    }
    for (; i < count; i++) total += x[i];
    return total;
}

/* NumPy starts from +0, which turns a sum of -0 into +0. */
INLINE float sum(const float *x, es_size count) { return 0.0f + pairwise(x, count); }

static void row_sums(const float *x, es_size rows, es_size width, float *sums) {
    for (es_size i = 0; i < rows; i++) sums[i] = sum(x + i * width, width);
}
