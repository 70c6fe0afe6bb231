/* What follows the product in a layer of spaCy's encoders, while one panel's sums are in cache. */
#include "ops/layer_norm.h"

/* best[j][lane] = the greatest of sums[j * pieces + p][lane] + bias[j * pieces + p]. Ties and NaN
 * go as in maxout.h. */
INLINE void best_pieces_of(const es_size pieces, const float *sums, const float *bias,
                           es_size width, float *restrict best) {
    const int backwards = pieces <= 3;
    const es_size start = backwards ? pieces - 1 : 0;
    for (es_size j = 0; j < width; j++, sums += pieces * TILE_COLS, bias += pieces)
        _Pragma("GCC unroll 1") for (int lane = 0; lane < TILE_COLS; lane++) {
            float top = sums[start * TILE_COLS + lane] + bias[start];
            for (es_size step = 1; step < pieces; step++) {
                const es_size piece = backwards ? start - step : step;
                const float rival = sums[piece * TILE_COLS + lane] + bias[piece];
                top = backwards ? (top > rival ? top : rival) : (rival > top ? rival : top);
            }
            best[j * TILE_COLS + lane] = top;
        }
}

/* y[i] = layer_norm(maxout(x[i] W' + b)), for at most TILE_COLS rows. */
static void run_maxout_layer(const es_maxout_layer *l, const float *x, es_size rows, float *panel,
                             float *sums, float *y) {
    turn_rows(x, l->inputs, rows, l->inputs, panel);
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
    float moments[TILE_COLS * MOMENTS];
    layer_norm(sums, rows, l->width, l->gain, l->shift, y, moments);
}
