/* Kernels that add whole rows. */

/* y += alpha * x, fused. The parser calls this once per feature, on a short row. */
static void axpy(int count, float alpha, const float *x, int x_step, float *y, int y_step) {
    if (alpha == 0)
        return;
    es_size i = 0;
    if (x_step == 1 && y_step == 1) {
        const vec scale = splat(alpha);
        for (; i + 4 * LANES <= count; i += 4 * LANES)
            UNROLLED for (int j = 0; j < 4; j++)
                ((vec *)(y + i))[j] = fused(scale, ((const vec *)(x + i))[j], ((vec *)(y + i))[j]);
        for (; LANES > 4 && i + LANES <= count; i += LANES)
            *(vec *)(y + i) = fused(scale, *(const vec *)(x + i), *(vec *)(y + i));
    }
    for (; i < count; i++) y[i * y_step] = fmaf(alpha, x[i * x_step], y[i * y_step]);
}

/* means[s] = the sum, in order, of sequence s's rows, each first multiplied by 1 / its length. */
static void reduce_mean(const float *x, es_size width, const int64_t *lengths, es_size sequences,
                        float *restrict means) {
    memset(means, 0, sequences * width * sizeof *means);
    for (es_size s = 0; s < sequences; s++, means += width)
        for (es_size i = 0; i < lengths[s]; i++, x += width) {
            const float share = 1.0 / lengths[s];
            for (es_size j = 0; j < width; j++) means[j] += share * x[j];
        }
}
