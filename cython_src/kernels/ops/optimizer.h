/* The optimizer's passes over every weight. */

/* One step of Adam, unfused as in Thinc on x86. The gradient is zeroed. */
static void adam(float *weights, float *gradient, float *mom1, float *mom2, es_size count,
                 float beta1, float beta2, float eps, float rate) {
    for (es_size i = 0; i < count; i++) {
        mom1[i] = mom1[i] * beta1 + gradient[i] * (1 - beta1);
        mom2[i] = mom2[i] * beta2 + (1 - beta2) * (gradient[i] * gradient[i]);
        weights[i] += mom1[i] / (sqrtf(mom2[i]) + eps) * -rate;
        gradient[i] = 0;
    }
}

/* The Euclidean norm. Item i goes to running sum i % 32 in float32, which are folded into one
 * float64 total, in order, after every 4,096 items. */
static void norm(const float *x, es_size count, double *result) {
    enum { WAYS = 32, RUN = 4096 };
    double total = 0;
    for (es_size start = 0; start < count; start += RUN) {
        float sums[WAYS] = {0};
        es_size end = MIN(count, start + RUN), i = start;
        for (; i + WAYS <= end; i += WAYS)
            for (int j = 0; j < WAYS; j++) sums[j] = fmaf(x[i + j], x[i + j], sums[j]);
        for (int j = 0; i + j < end; j++) sums[j] = fmaf(x[i + j], x[i + j], sums[j]);
        for (int j = 0; j < WAYS; j++) total += sums[j];
    }
    *result = sqrt(total);
}
