/* spaCy's embedding and window encoder, a layer to a call. Each gathers the inputs of a panel of
 * rows, so that no matrix wider than the result is ever whole in memory. */
#include "gemm/epilogue.h"

_Static_assert(TILE_COLS <= ES_MOST_PANEL_ROWS, "callers size the scratch space by this");

INLINE void gather_embeddings(const es_encoder_args *e, es_size row, float *x) {
    const uint64_t *features = e->features + row * e->feature_count;
    for (const es_hash_table *t = e->tables; t < e->tables + e->table_count; x += t++->width) {
        uint32_t keys[4];
        es_hash(features + t->column, 1, t->seed, keys);
        const float *found[4];
        UNROLLED for (int i = 0; i < 4; i++) found[i] = t->vectors + keys[i] % t->rows * t->width;
        float *restrict total = x;
        for (es_size j = 0; j < t->width; j++)
            total[j] = 0.0f + found[0][j] + found[1][j] + found[2][j] + found[3][j];
    }
    memcpy(x, e->x + row * e->x_width, e->x_width * sizeof *x);
}

INLINE void gather_window(const es_encoder_args *e, es_size row, float *x) {
    const es_size before = MIN(row, e->reach), rows = before + MIN(e->x_rows - row, e->reach + 1);
    if (rows <= 2 * e->reach)
        memset(x, 0, e->layer.inputs * sizeof *x);
    memcpy(x + (e->reach - before) * e->x_width, e->x + (row - before) * e->x_width,
           rows * e->x_width * sizeof *x);
}

static void encode_part(const void *args, int part, es_size start, es_size end) {
    const es_encoder_args *e = args;
    const es_size inputs = e->layer.inputs, width = e->layer.width;
    float *x = on_a_line(e->scratch + part * es_encoder_scratch(&e->layer));
    float *panel = x + TILE_COLS * inputs, *y = panel + TILE_COLS * inputs;
    float *sums = y + TILE_COLS * width;
    /* The epilogue passes over idle lanes too, and leftover subnormals would slow it. */
    if (end - start < 3 * TILE_COLS)
        memset(sums, 0, TILE_COLS * width * e->layer.pieces * sizeof *sums);
    for (es_size count; start < end; start += count) {
        const int64_t *rows = e->rows + start;
        count = panel_rows(end - start);
        const es_size first = rows[0] - e->reach, last = rows[count - 1] + e->reach;
        /* The windows of a run of rows overlap in x, and are read there. */
        const int in_place = !e->tables && rows[count - 1] - rows[0] == count - 1 && first >= 0 &&
                             last < e->x_rows;
        for (es_size i = 0; i < count && !in_place; i++)
            if (e->tables)
                gather_embeddings(e, rows[i], x + i * inputs);
            else
                gather_window(e, rows[i], x + i * inputs);
        run_maxout_layer(&e->layer, in_place ? e->x + first * width : x, in_place ? width : inputs,
                         count, panel, sums, y);
        for (es_size i = 0; i < count; i++) {
            float *restrict out = e->out + rows[i] * width;
            if (e->tables)
                memcpy(out, y + i * width, width * sizeof *out);
            else
                for (es_size j = 0; j < width; j++)
                    out[j] = e->x[rows[i] * width + j] + y[i * width + j];
        }
    }
}

static void encode(const es_encoder_args *e) {
    es_share(encode_part, e, e->threads, e->row_count, TILE_COLS,
             (double)e->row_count * e->layer.inputs * e->layer.width * e->layer.pieces);
}
