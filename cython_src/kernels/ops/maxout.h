/* Maxout. Ties and NaN go to the same piece as in Thinc. */

INLINE void maxout_of(const es_size pieces, const float *x, es_size count, float *restrict best,
                      int32_t *restrict which) {
    for (es_size i = 0; i < count; i++, x += pieces) {
        /* Thinc compares two or three pieces from the back, and more from the front. */
        const int backwards = pieces <= 3;
        const int32_t start = backwards ? pieces - 1 : 0;
        /* With the winner as a float, GCC vectorises two pieces too. */
        float winner = start, top = x[start];
        for (int32_t step = 1; step < pieces; step++) {
            int32_t piece = backwards ? pieces - 1 - step : step;
            float rival = x[piece];
            if (backwards ? !(top > rival) : rival > top)
                winner = piece, top = rival;
        }
        best[i] = top;
        which[i] = (int32_t)winner;
    }
}

/* best[i] = max(x[i]), which[i] = argmax(x[i]). Constant sizes let the compiler vectorise. */
static void maxout(const float *x, es_size count, es_size pieces, float *best, int32_t *which) {
    if (pieces == 2)
        maxout_of(2, x, count, best, which);
    else if (pieces == 3)
        maxout_of(3, x, count, best, which);
    else
        maxout_of(pieces, x, count, best, which);
}
