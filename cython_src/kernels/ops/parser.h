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

/* What a token adds in one role. Row 0 stands for no token. */
INLINE const float *feature_of(const es_parser_args *p, const int32_t *tokens, es_size role) {
    const es_size row = tokens[role] < 0 ? 0 : tokens[role] + (es_size)1;
    return p->features + (row * p->feature_count + role) * p->width * p->pieces;
}

/* total = 0 + each role's feature, in order, + the bias */
INLINE void sum_features(const es_parser_args *p, const int32_t *tokens, float *restrict total) {
    enum { VECS = LANES == 4 ? 16 : 8 };
    const es_size count = p->width * p->pieces;
    es_size at = 0;
    for (; at + VECS * LANES <= count; at += VECS * LANES) {
        vec sums[VECS];
        UNROLLED for (int v = 0; v < VECS; v++) sums[v] = splat(0);
        for (es_size role = 0; role < p->feature_count; role++) {
            const vec *feature = (const vec *)(feature_of(p, tokens, role) + at);
            UNROLLED for (int v = 0; v < VECS; v++) sums[v] += feature[v];
        }
        UNROLLED for (int v = 0; v < VECS; v++)
            ((vec *)(total + at))[v] = sums[v] + ((const vec *)(p->hidden_bias + at))[v];
    }
    if (at < count) {
        memset(total + at, 0, (count - at) * sizeof *total);
        for (es_size role = 0; role < p->feature_count; role++)
            axpy(count - at, 1, feature_of(p, tokens, role) + at, 1, total + at, 1);
        axpy(count - at, 1, p->hidden_bias + at, 1, total + at, 1);
    }
}

INLINE void score_hidden(const es_parser_args *p, es_size states, float *scores) {
    const es_size classes = p->classes;
    const es_gemm_args g = {.alpha = 1, .c = scores, .ldc = classes};
    for (es_size k0 = 0; k0 < p->width; k0 += BLOCK_DEPTH) {
        const packed_block block = {k0, MIN(p->width - k0, BLOCK_DEPTH), 0, classes,
                                    on_a_line(p->panels) + k0 * whole_panels(classes)};
        multiply_rows(&g, &block, p->hidden + k0, p->width, 0, states);
    }
    for (es_size s = 0; s < states; s++) axpy(classes, 1, p->class_bias, 1, scores + s * classes, 1);
}

static void score_states(const es_parser_args *p, const int32_t *tokens, es_size states,
                         float *scores) {
    const es_size classes = p->classes;
    float *total = p->hidden + states * p->width, *hidden = p->class_bias ? p->hidden : scores;
    for (es_size s = 0; s < states; s++) {
        sum_features(p, tokens + s * p->feature_count, total);
        best_hidden_pieces(total, p->width, p->pieces, hidden + s * p->width);
    }
    if (p->class_bias)
        score_hidden(p, states, scores);

    if (p->unseen_count) {
        float lowest = scores[0];
        for (es_size i = 1; i < states * classes; i++)
            lowest = scores[i] < lowest ? scores[i] : lowest;
        for (es_size s = 0; s < states; s++)
            for (es_size i = 0; i < p->unseen_count; i++) scores[s * classes + p->unseen[i]] = lowest;
    }
}
