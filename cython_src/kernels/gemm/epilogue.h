/* What follows the product in a layer of spaCy's encoders, while one panel's sums are in cache. */

/* a > b ? a : b, in each lane. */
INLINE vec greater(vec a, vec b) {
#if LANES == 1
    return a > b ? a : b;
#else
    typedef int32_t mask __attribute__((vector_size(sizeof(vec))));
    const mask takes_a = (mask)(a > b);
    return (vec)((takes_a & (mask)a) | (~takes_a & (mask)b));
#endif
}

/* best[j][lane] = the greatest of sums[j * pieces + p][lane] + bias[j * pieces + p]. Ties and NaN
 * go as in maxout.h. */
INLINE void best_pieces_of(const es_size pieces, const float *sums, const float *bias,
                           es_size width, float *restrict best) {
    const int backwards = pieces <= 3;
    const es_size start = backwards ? pieces - 1 : 0;
    for (es_size j = 0; j < width; j++, sums += pieces * TILE_COLS, bias += pieces)
        UNROLLED for (int v = 0; v < TILE_VECS; v++) {
            vec top = ((const vec *)sums)[start * TILE_VECS + v] + splat(bias[start]);
            for (es_size step = 1; step < pieces; step++) {
                const es_size piece = backwards ? start - step : step;
                const vec rival = ((const vec *)sums)[piece * TILE_VECS + v] + splat(bias[piece]);
                top = backwards ? greater(top, rival) : greater(rival, top);
            }
            ((vec *)best)[j * TILE_VECS + v] = top;
        }
}

/* y[i] = layer_norm(maxout(x[i] W' + b)), for at most TILE_COLS rows. */
static void run_maxout_layer(const es_maxout_layer *l, const float *x, es_size ldx, es_size rows,
                             float *panel, float *sums, float *y) {
    turn_rows(x, ldx, rows, l->inputs, panel);
    for (es_size k0 = 0; k0 < l->inputs; k0 += BLOCK_DEPTH)
        multiply_panel(l->weights, l->inputs, l->width * l->pieces, k0, l->inputs, panel, rows,
                       sums);
    if (l->pieces == 2)
        best_pieces_of(2, sums, l->bias, l->width, y);
    else if (l->pieces == 3)
        best_pieces_of(3, sums, l->bias, l->width, y);
    else
        best_pieces_of(l->pieces, sums, l->bias, l->width, y);
    turn_back(y, l->width, rows, sums, l->width);
    float moments[TILE_COLS * 2];
    layer_norm(sums, rows, l->width, l->gain, l->shift, NULL, y, moments);
}
