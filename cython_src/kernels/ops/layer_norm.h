/* Layer normalisation, rounded after each step as Thinc's NumPy expressions are. */
#ifndef ES_LAYER_NORM_H
#define ES_LAYER_NORM_H

#include "sums.h"

/* What the forward pass leaves for the backward one, for each row. */
enum { MEAN, VARIANCE, INVERSE_DEVIATION, MOMENTS };

/* y = (x - mean) * (variance + 1e-8) ** -0.5 * gain + bias */
static void layer_norm(const float *x, es_size rows, es_size width, const float *gain,
                       const float *bias, float *restrict y, float *restrict moments) {
    for (es_size i = 0; i < rows; i++, x += width, y += width, moments += MOMENTS) {
        float mean = sum(x, width) / (float)width;
        for (es_size j = 0; j < width; j++) y[j] = (x[j] - mean) * (x[j] - mean);
        float variance = sum(y, width) / (float)width + 1e-8f;
        float scale = powf(variance, -0.5f);
        for (es_size j = 0; j < width; j++) y[j] = (x[j] - mean) * scale * gain[j] + bias[j];
        moments[MEAN] = mean;
        moments[VARIANCE] = variance;
        moments[INVERSE_DEVIATION] = scale;
    }
}

/* d_gain and d_bias are added to. Each row of dx is scratch space until its last loop. */
static void backprop_layer_norm(const float *dy, const float *x, const float *moments,
                                es_size rows, es_size width, const float *gain,
                                float *restrict dx, float *restrict d_gain,
                                float *restrict d_bias) {
    const float count = (float)width;
    for (es_size i = 0; i < rows; i++, dy += width, x += width, dx += width, moments += MOMENTS) {
        const float mean = moments[MEAN], scale = moments[INVERSE_DEVIATION];
        const float inverse_variance = 1 / moments[VARIANCE];
        for (es_size j = 0; j < width; j++) {
            d_bias[j] += dy[j];
            d_gain[j] += dy[j] * ((x[j] - mean) * scale);
            dx[j] = dy[j] * gain[j];
        }
        float total = sum(dx, width);
        for (es_size j = 0; j < width; j++) dx[j] *= x[j] - mean;
        float weighted = sum(dx, width);
        for (es_size j = 0; j < width; j++) {
            float spread = (x[j] - mean) * inverse_variance * weighted;
            dx[j] = (count * (dy[j] * gain[j]) - total - spread) * scale / count;
        }
    }
}

#endif
