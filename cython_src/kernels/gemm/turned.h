/* x W', computed as (W x')'. The rows of x lie along the lanes, and the weights are read where
 * they are. So they are never packed, and no copy of them can go stale. */

/* The next panel's share of the rows that are left. */
INLINE es_size panel_rows(es_size left) {
    return MIN(left, LANES * next_share((left + LANES - 1) / LANES, TILE_VECS));
}

/* panel[k][i] = x[i][k], with zeros in the lanes that are left over. */
OUT_OF_LINE void turn_rows(const float *x, es_size ldx, es_size rows, es_size depth, float *panel) {
    if (rows % LANES)
        for (es_size k = 0; k < depth; k++) ((vec *)panel)[k * TILE_VECS + rows / LANES] = splat(0);
    transpose(x, ldx, rows, depth, panel, TILE_COLS);
}

/* y[i][j] = sums[j][i] */
OUT_OF_LINE void turn_back(const float *sums, es_size outputs, es_size rows, float *y,
                           es_size ldy) {
    transpose(sums, TILE_COLS, outputs, rows, y, ldy);
}

/* sums[j][i] = weights[j] . x[i], for one panel of x and one block of k. */
OUT_OF_LINE void multiply_panel(const float *weights, es_size ldw, es_size outputs, es_size k0,
                                es_size depth, const float *panel, es_size rows, float *sums) {
    depth = MIN(depth - k0, BLOCK_DEPTH), weights += k0, panel += k0 * TILE_COLS;
    /* Whole tiles run in line, since the last block of k can be too short to pay for a call. */
    if (rows > TILE_COLS - LANES)
        for (; outputs >= TILE_ROWS; outputs -= TILE_ROWS) {
            tile_of(TILE_ROWS, TILE_VECS, depth, weights, ldw, (const vec *)panel, sums, TILE_COLS,
                    k0 > 0, 0);
            weights += TILE_ROWS * ldw, sums += TILE_ROWS * TILE_COLS;
        }
    for (es_size j = 0, count; j < outputs; j += count) {
        count = next_share(outputs - j, TILE_ROWS);
        tile_for(count, rows)(depth, weights + j * ldw, ldw, panel, sums + j * TILE_COLS, TILE_COLS,
                              k0 > 0);
    }
}

/* The same for a block's first panel, which fetches the next block's weights from memory. */
OUT_OF_LINE void multiply_and_fetch(const float *weights, es_size ldw, es_size outputs, es_size k0,
                                    es_size depth, const float *panel, es_size rows, float *sums) {
    const es_size ahead = k0 + BLOCK_DEPTH < depth ? BLOCK_DEPTH : outputs * ldw - k0;
    for (; ahead && outputs >= TILE_ROWS; outputs -= TILE_ROWS) {
        UNROLLED for (int vecs = 1; vecs <= TILE_VECS; vecs++)
            if (vecs == (rows + LANES - 1) / LANES)
                tile_of(TILE_ROWS, vecs, MIN(depth - k0, BLOCK_DEPTH), weights + k0, ldw,
                        (const vec *)panel + k0 * TILE_VECS, sums, TILE_COLS, k0 > 0, ahead);
        weights += TILE_ROWS * ldw, sums += TILE_ROWS * TILE_COLS;
    }
    multiply_panel(weights, ldw, outputs, k0, depth, panel, rows, sums);
}

/* Packing wins while the weights fit the level 2 cache, or if most lanes would be idle. With very
 * many rows it costs nothing. */
INLINE int is_better_turned(const es_gemm_args *g) {
    return g->n * g->k >= 1 << 18 && g->k <= 1 << 13 && g->m > LANES / 2 && g->m <= 1024 &&
           g->trans_b && !g->trans_a && g->alpha == 1 && g->beta == 0;
}

/* Returns 0 for want of memory. */
static int gemm_turned(const es_gemm_args *g) {
    enum { MOST_PANELS = BLOCK_COLS / TILE_COLS, OUTPUTS = 4 * STRIP_ROWS };
    const es_size most = MIN((g->m + TILE_COLS - 1) / TILE_COLS, MOST_PANELS);
    const es_size panel_floats = (g->k + OUTPUTS) * TILE_COLS;
    float *buffer = malloc((most * panel_floats + ES_LINE_FLOATS) * sizeof *buffer);
    if (!buffer)
        return 0;
    float *panels = on_a_line(buffer), *sums = panels + g->k * TILE_COLS;
    es_size starts[MOST_PANELS + 1] = {0};
    for (es_size count; starts[0] < g->m; starts[0] = starts[count]) {
        for (count = 0; count < most && starts[count] < g->m; count++) {
            const es_size rows = panel_rows(g->m - starts[count]);
            turn_rows(g->a + starts[count] * g->lda, g->lda, rows, g->k,
                      panels + count * panel_floats);
            starts[count + 1] = starts[count] + rows;
        }
        for (es_size j = 0; j < g->n; j += OUTPUTS) {
            const es_size outputs = MIN(g->n - j, OUTPUTS);
            for (es_size k0 = 0; k0 < g->k; k0 += BLOCK_DEPTH)
                for (es_size p = 0; p < count; p++)
                    (FETCHES_AHEAD && !p ? multiply_and_fetch : multiply_panel)(
                        g->b + j * g->ldb, g->ldb, outputs, k0, g->k, panels + p * panel_floats,
                        starts[p + 1] - starts[p], sums + p * panel_floats);
            for (es_size p = 0; p < count; p++)
                turn_back(sums + p * panel_floats, outputs, starts[p + 1] - starts[p],
                          g->c + starts[p] * g->ldc + j, g->ldc);
        }
    }
    free(buffer);
    return 1;
}
