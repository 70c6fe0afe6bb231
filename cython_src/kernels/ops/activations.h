/* Activations, rounded after each step as Thinc's expressions are on x86. */
#include "elementary.h"

INLINE float sigmoid_of(float x) {
    x = x < -20 ? -20 : x;
    return 1 / (1 + exp_like_numpy(-(x > 20 ? 20 : x)));
}

/* Abramowitz and Stegun's formula 7.1.26. */
INLINE float erf_of(float x) {
    float size = fabsf(x), t = 1 / (1 + 0.3275911f * size);
    float series = (1.061405429f * t - 1.453152027f) * t + 1.421413741f;
    series = ((series * t - 0.284496736f) * t + 0.254829592f) * t;
    return (x > 0 ? 1.0f : x < 0 ? -1.0f : 0.0f) * (1 - series * exp_like_numpy(-size * size));
}

INLINE float gelu_of(float x) { return 0.5f * x * (1 + erf_of(0.7071067811865475f * x)); }

/* x (1 + tanh u) / 2, which is x / (1 + exp(-2u)), for u = sqrt(2 / pi) (x + 0.044715 x^3). */
INLINE float gelu_tanh_of(float x) {
    return x / (1 + exp_like_numpy(-1.5957691216057308f * (x + 0.044715f * (x * x * x))));
}

/* The slope of x times the normal distribution function. */
INLINE float gelu_slope_of(float x) {
    float density = 0.3989422804014327f * exp_like_numpy(-0.5f * x * x);
    return 0.5f * (1 + erf_of(0.7071067811865475f * x)) + x * density;
}

/* x tanh(ln u), where u = 1 + e^x. In this form it needs no tanh, which differs between hosts. */
INLINE float mish_of(float x) {
    double u = 1.0 + exp_like_glibc(x);
    return x * (u < 1e100 ? (u - 1) * (u + 1) / (u * u + 1) : 1);
}

INLINE float mish_slope_of(float x) {
    float e1 = exp_like_glibc(x), e2 = exp_like_glibc(2 * x), e3 = exp_like_glibc(3 * x);
    float above = 4.0 * (x + 1) + 4 * e2 + e3 + e1 * (4.0 * x + 6), below = 2.0 * e1 + e2 + 2.0;
    return e1 * above / (below * below);
}

/* NumPy's own power function has other values on AVX-512. */
INLINE float dish_slope_of(float x) {
    float square = x * x, base = square + 1;
    return x / sqrtf(base) - 0.5f * x * square / powf(base, 1.5f) + 0.5f;
}

typedef struct {
    es_function function;
    float threshold;
    const float *x;
    float *y;
} activation;

static void activate_part(const void *args, int part, es_size start, es_size end) {
    (void)part;
    const activation *a = args;
    const float *x = a->x, threshold = a->threshold;
    float *restrict y = a->y;
#define EACH(expression) for (es_size i = start; i < end; i++) y[i] = expression; break
    switch (a->function) {
    case ES_EXP: EACH(exp_like_numpy(x[i]));
    case ES_SIGMOID: EACH(sigmoid_of(x[i]));
    case ES_ERF: EACH(erf_of(x[i]));
    case ES_GELU_SLOPE: EACH(gelu_slope_of(x[i]));
    case ES_DISH_SLOPE: EACH(dish_slope_of(x[i]));
    case ES_MISH: EACH(x[i] < threshold ? mish_of(x[i]) : x[i]);
    case ES_MISH_SLOPE: EACH(x[i] < threshold ? mish_slope_of(x[i]) : 1);
    case ES_GELU: EACH(gelu_of(x[i]));
    case ES_GELU_TANH: EACH(gelu_tanh_of(x[i]));
    case ES_TANH: EACH(tanh_like_glibc(x[i]));
    case ES_INVERSE_ROOT: EACH(powf(x[i], -0.5f));
    case ES_LSTM_SIGMOID: EACH(1 / (exp_like_glibc(-x[i]) + 1));
    }
#undef EACH
}

/* y = function(x). Only Mish has a threshold, from which on it is the identity. */
static void activate(es_function function, const float *x, es_size count, float threshold,
                     float *y) {
    enum { GRAIN = 1024, MULTIPLY_ADDS_EACH = 32 };
    es_share(activate_part, &(activation){function, threshold, x, y}, es_threads(), count, GRAIN,
             (double)MULTIPLY_ADDS_EACH * count);
}

/* y = exp(x - max(x)) / sum(exp(x - max(x))), by row. */
static void softmax(const float *x, es_size rows, es_size width, float *restrict y) {
    for (es_size i = 0; i < rows; i++, x += width, y += width) {
        float top = x[0];
        for (es_size j = 1; j < width; j++) top = x[j] > top ? x[j] : top;
        for (es_size j = 0; j < width; j++) y[j] = exp_like_numpy(x[j] - top);
        float total = sum(y, width);
        for (es_size j = 0; j < width; j++) y[j] /= total;
    }
}
