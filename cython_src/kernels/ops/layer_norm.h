/* Layer normalisation, rounded after each step as Thinc's NumPy expressions are. */

/* y = (x - mean) * scale * gain + bias. Without an epsilon, the scale is Thinc's. With one it is a
 * transformer's. `moments` gets each row's mean and variance, for the backward pass. */
static void layer_norm(const float *x, es_size rows, es_size width, const float *gain,
                       const float *bias, const float *epsilon, float *restrict y, float *moments) {
    for (es_size i = 0; i < rows; i++, x += width, y += width) {
        const float mean = sum(x, width) / (float)width;
        for (es_size j = 0; j < width; j++) y[j] = (x[j] - mean) * (x[j] - mean);
        const float variance = sum(y, width) / (float)width + (epsilon ? *epsilon : 1e-8f);
        const float scale = epsilon ? 1 / sqrtf(variance) : powf(variance, -0.5f);
        for (es_size j = 0; j < width; j++) y[j] = (x[j] - mean) * scale * gain[j] + bias[j];
        moments[2 * i] = mean, moments[2 * i + 1] = variance;
    }
}

/* Of Thinc's. d_gain and d_bias are added to. A row of dx is scratch space until its last loop. */
static void backprop_layer_norm(const float *dy, const float *x, const float *moments, es_size rows,
                                es_size width, const float *gain, float *restrict dx,
                                float *restrict d_gain, float *restrict d_bias) {
    const float count = (float)width;
    for (es_size i = 0; i < rows; i++, dy += width, x += width, dx += width) {
        const float mean = moments[2 * i], variance = moments[2 * i + 1];
        const float scale = powf(variance, -0.5f), inverse_variance = 1 / variance;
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
