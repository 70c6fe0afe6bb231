/* gemm's data movement: no arithmetic happens here. */

/* to[j][i] = from[i][j], for a source of rows x cols. */
INLINE void transpose(const float *from, es_size from_ld, es_size rows, es_size cols, float *to,
                      es_size to_ld) {
    es_size whole_rows = rows - rows % LANES, whole_cols = cols - cols % 4;
    for (es_size i = 0; i < whole_rows; i += LANES) {
        const float *source = from + i * from_ld;
        float *target = to + i;
        _Pragma("GCC unroll 4") for (es_size j = 0; j < whole_cols; j += 4) {
            vec columns[4];
            load_columns(source + j, from_ld, columns);
            UNROLLED for (int t = 0; t < 4; t++) *(vec *)(target + (j + t) * to_ld) = columns[t];
        }
    }
    for (es_size i = whole_cols < cols ? 0 : whole_rows; i < rows; i++)
        for (es_size j = i < whole_rows ? whole_cols : 0; j < cols; j++)
            to[j * to_ld + i] = from[i * from_ld + j];
}

/* panel[k][j] = op(B)[k0 + k][j0 + j], with zeros past `cols`. */
OUT_OF_LINE void pack_panel(const es_gemm_args *g, es_size k0, es_size depth, es_size j0,
                            es_size cols, float *panel) {
    if (cols < TILE_COLS)
        memset(panel, 0, depth * TILE_COLS * sizeof *panel);
    if (g->trans_b) {
        transpose(g->b + j0 * g->ldb + k0, g->ldb, cols, depth, panel, TILE_COLS);
        return;
    }
    const es_size ldb = g->ldb;
    const float *from = g->b + k0 * ldb + j0;
    if (cols == TILE_COLS) {
        for (es_size k = 0; k < depth; k++)
            UNROLLED for (int j = 0; j < TILE_VECS; j++)
                ((vec *)panel)[k * TILE_VECS + j] = ((const vec *)(from + k * ldb))[j];
    } else {
        for (es_size k = 0; k < depth; k++)
            memcpy(panel + k * TILE_COLS, from + k * ldb, cols * sizeof *panel);
    }
}
