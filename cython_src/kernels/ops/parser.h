/* The scores of one step of spaCy's transition parser. */

INLINE es_size whole_panels(es_size cols) { return (cols + TILE_COLS - 1) / TILE_COLS * TILE_COLS; }

/* Once for all the steps of a batch. */
static void pack_classes(const es_parser_args *p, const float *weights) {
    const es_gemm_args g = {.trans_b = 1, .b = weights, .ldb = p->width};
    for (es_size k0 = 0; k0 < p->width; k0 += BLOCK_DEPTH) {
        const es_size depth = MIN(p->width - k0, BLOCK_DEPTH);
        for (es_size j = 0; j < p->classes; j += TILE_COLS)
            pack_panel(&g, k0, depth, j, MIN(p->classes - j, TILE_COLS),
                       on_a_line(p->panels) + k0 * whole_panels(p->classes) + j * depth);
    }
}

/* A NaN wins or loses as in spaCy's parser, which differs from Thinc's maxout for three pieces. */
INLINE void best_hidden_pieces(const float *x, es_size width, es_size pieces, float *restrict top) {
    if (pieces == 2) {
        for (es_size j = 0; j < width; j++)
            top[j] = x[2 * j] > x[2 * j + 1] ? x[2 * j] : x[2 * j + 1];
        return;
    }
    for (es_size j = 0; j < width; j++, x += pieces) {
        top[j] = x[0];
        for (es_size piece = 1; piece < pieces; piece++)
            top[j] = x[piece] > top[j] ? x[piece] : top[j];
    }
}

static void score_states(const es_parser_args *p, const int32_t *tokens, es_size states,
                         float *scores) {
    const es_size unmaxed = p->width * p->pieces, classes = p->classes;
    float *total = p->hidden + states * p->width;
    for (es_size s = 0; s < states; s++) {
        memset(total, 0, unmaxed * sizeof *total);
        for (es_size f = 0; f < p->feature_count; f++, tokens++) {
            const es_size row = *tokens < 0 ? 0 : *tokens + (es_size)1; /* Row 0 is "no token". */
            axpy(unmaxed, 1, p->features + (row * p->feature_count + f) * unmaxed, 1, total, 1);
        }
        axpy(unmaxed, 1, p->hidden_bias, 1, total, 1);
        best_hidden_pieces(total, p->width, p->pieces, p->hidden + s * p->width);
    }
    const es_gemm_args g = {.alpha = 1, .c = scores, .ldc = classes};
    for (es_size k0 = 0; k0 < p->width; k0 += BLOCK_DEPTH) {
        const packed_block block = {k0, MIN(p->width - k0, BLOCK_DEPTH), 0, classes,
                                    on_a_line(p->panels) + k0 * whole_panels(classes)};
        multiply_rows(&g, &block, p->hidden + k0, p->width, 0, states);
    }
    for (es_size s = 0; s < states; s++) axpy(classes, 1, p->class_bias, 1, scores + s * classes, 1);

    if (p->unseen_count) {
        float lowest = scores[0];
        for (es_size i = 1; i < states * classes; i++)
            lowest = scores[i] < lowest ? scores[i] : lowest;
        for (es_size s = 0; s < states; s++)
            for (es_size i = 0; i < p->unseen_count; i++) scores[s * classes + p->unseen[i]] = lowest;
    }
}
