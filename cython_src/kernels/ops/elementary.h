/* exp and tanh with x86's values. NumPy and the C library give s390x other ones. */

typedef union {
    float value;
    uint32_t bits;
} float_bits;

INLINE uint32_t bits_of(float x) { return (float_bits){.value = x}.bits; }
INLINE float from_bits(uint32_t bits) { return (float_bits){.bits = bits}.value; }
INLINE float power_of_two(int32_t n) { return from_bits((uint32_t)(127 + n) << 23); }

/* The method and the constants are those of NumPy's AVX2 float32 exp (BSD-3-Clause, the NumPy
 * developers): x = n ln 2 + r after Cody and Waite, then a rational function of r, times 2^n. */
INLINE float exp_like_numpy(float x) {
    const float overflow = 88.72283935546875f, underflow = -103.97208404541015625f;
    const float rounder = 0x1.8p23f; /* Adding it leaves the nearest integer in the low bits. */
    float inside = ((x < overflow) & (x > underflow)) ? x : 0;
    float shifted = inside * 1.442695040888963407f + rounder, n = shifted - rounder;
    float r = fmaf(n, -1.42860677e-6f, fmaf(n, -6.93145752e-1f, inside));

    float above = fmaf(5.082762527590693718096e-04f, r, 6.757896990527504603057e-03f);
    above = fmaf(above, r, 5.114512081637298353406e-02f);
    above = fmaf(above, r, 2.473615434895520810817e-01f);
    above = fmaf(above, r, 7.257664613233124478488e-01f);
    above = fmaf(above, r, 9.999999999980870924916e-01f);
    float below = fmaf(fmaf(2.159509375685829852307e-02f, r, -2.742335390411667452936e-01f), r, 1);

    /* 2^n in two factors that are both normal, so that a subnormal result is rounded once. */
    int32_t exponent = (int32_t)(bits_of(shifted) - bits_of(rounder)), half = exponent >> 1;
    float result = above / below * power_of_two(half) * power_of_two(exponent - half);
    result = x >= overflow ? INFINITY : result;
    result = x <= underflow ? 0 : result;
    return x != x ? NAN : result;
}

/* The method and the constants are those of Arm's Optimized Routines (MIT), which glibc uses:
 * x = (32 n + i + r) ln 2 / 32, and a cubic in r, all in double. Each step is fused as on x86.
 * s390x rounds before it subtracts for r, and so gets other values at two inputs. */
INLINE float exp_like_glibc(float x) {
    static const double roots[] = {/* 2^(i / 32) */
        0x1.0000000000000p0, 0x1.059b0d3158574p0, 0x1.0b5586cf9890fp0, 0x1.11301d0125b51p0,
        0x1.172b83c7d517bp0, 0x1.1d4873168b9aap0, 0x1.2387a6e756238p0, 0x1.29e9df51fdee1p0,
        0x1.306fe0a31b715p0, 0x1.371a7373aa9cbp0, 0x1.3dea64c123422p0, 0x1.44e086061892dp0,
        0x1.4bfdad5362a27p0, 0x1.5342b569d4f82p0, 0x1.5ab07dd485429p0, 0x1.6247eb03a5585p0,
        0x1.6a09e667f3bcdp0, 0x1.71f75e8ec5f74p0, 0x1.7a11473eb0187p0, 0x1.82589994cce13p0,
        0x1.8ace5422aa0dbp0, 0x1.93737b0cdc5e5p0, 0x1.9c49182a3f090p0, 0x1.a5503b23e255dp0,
        0x1.ae89f995ad3adp0, 0x1.b7f76f2fb5e47p0, 0x1.c199bdd85529cp0, 0x1.cb720dcef9069p0,
        0x1.d5818dcfba487p0, 0x1.dfc97337b9b5fp0, 0x1.ea4afa2a490dap0, 0x1.f50765b6e4540p0,
    };
    if (!(x < 89 && x > -104))
        return x < 0 ? 0 : x + INFINITY;
    const double steps = 32 * 0x1.71547652b82fep0, rounder = 0x1.8p52;
    double nearest = fma(steps, x, rounder) - rounder, r = fma(steps, x, -nearest);
    double high = fma(0x1.c6af84b912394p-20, r, 0x1.ebfce50fac4f3p-13);
    double cubic = fma(high, r * r, fma(0x1.62e42ff0c52d6p-6, r, 1));
    int32_t step = (int32_t)nearest, half = step >> 6;
    return cubic * roots[step & 31] * power_of_two(half) * power_of_two((step >> 5) - half);
}

/* e^x - 1, for x in (-2, 0) or [2, 44). The method and the constants are those of Sun's fdlibm,
 * which glibc used until 2.41, with no operation fused. */
static float expm1_for_tanh(float x) {
    if (fabsf(x) < 0x1p-25f)
        return x;
    int32_t n = 0;
    if (fabsf(x) > from_bits(0x3eb17218)) /* ln 2 / 2 */
        n = fabsf(x) < from_bits(0x3f851592) /* 3 ln 2 / 2 */
                ? -1
                : (int32_t)(1.4426950216f * x + copysignf(0.5f, x));
    float high = x - n * 6.9313812256e-01f, low = n * 9.0580006145e-06f;
    float r = high - low, lost = (high - r) - low;

    static const float series[] = {4.0082177293e-06f, -7.9365076090e-05f, 1.5873016091e-03f,
                                   -3.3333335072e-02f, 1};
    float half = 0.5f * r, half_square = r * half, ratio = -2.0109921195e-07f;
    for (int i = 0; i < 5; i++) ratio = series[i] + half_square * ratio;
    float t = 3 - ratio * half, correction = half_square * ((ratio - t) / (6 - r * t));
    if (n == 0)
        return r - (r * correction - half_square);
    correction = r * (correction - lost) - lost - half_square;
    if (n == -1)
        return 0.5f * (r - correction) - 0.5f;
    if (n < 0 || n > 56)
        return (1 - (correction - r)) * power_of_two(n) - 1;
    if (n < 23)
        return (1 - power_of_two(-n) - (correction - r)) * power_of_two(n);
    return (r - (correction + power_of_two(-n)) + 1) * power_of_two(n);
}

static float tanh_like_glibc(float x) {
    float size = fabsf(x);
    if (!(size < 22))
        return x != x ? x : copysignf(1, x);
    if (size < 0x1p-55f)
        return x;
    float t = expm1_for_tanh(size < 1 ? -2 * size : 2 * size);
    return copysignf(size < 1 ? -t / (t + 2) : 1 - 2 / (t + 2), x);
}
