/* Sliding windows over the rows of sequences that lie one after another. */

/* cols[i] = x[i - reach], ..., x[i + reach], with zeros outside i's own sequence. */
static void seq2col(const float *x, es_size width, const int64_t *lengths, es_size sequences,
                    es_size reach, float *cols) {
    const es_size row_bytes = width * sizeof *x, window = 2 * reach + 1;
    for (es_size s = 0; s < sequences; x += lengths[s++] * width)
        for (es_size i = 0; i < lengths[s]; i++, cols += window * width) {
            es_size before = MIN(i, reach), rows = before + MIN(lengths[s] - i, reach + 1);
            if (rows < window)
                memset(cols, 0, window * row_bytes);
            memcpy(cols + (reach - before) * width, x + (i - before) * width, rows * row_bytes);
        }
}

/* The reverse: each window's gradient is added, in order, to the rows that it came from. */
static void backprop_seq2col(const float *d_cols, es_size width, const int64_t *lengths,
                             es_size sequences, es_size reach, float *restrict dx) {
    for (es_size s = 0; s < sequences; dx += lengths[s++] * width) {
        memset(dx, 0, lengths[s] * width * sizeof *dx);
        for (es_size i = 0; i < lengths[s]; i++, d_cols += (2 * reach + 1) * width) {
            es_size before = MIN(i, reach), rows = before + MIN(lengths[s] - i, reach + 1);
            const float *from = d_cols + (reach - before) * width;
            for (es_size j = 0; j < rows * width; j++) dx[(i - before) * width + j] += from[j];
        }
    }
}
