/* gemm's loops. Scratch space does not grow with m or n, and nothing outlives a call. */
#include "shape.h"
#include "tile.h"
#include "pack.h"
#include "turned.h"

/* Up to this many rows, one panel at a time is packed, and used while it is in level 1. */
#define FEW_ROWS 48

typedef struct {
    es_size k0, depth, j0, cols;
    const float *panels;
} packed_block;

/* c = alpha * sums + beta * c, for what the tile cannot store itself. */
static void merge_row(const float *sums, es_size cols, float alpha, float beta, float *c) {
    if (beta == 0)
        for (es_size j = 0; j < cols; j++) c[j] = alpha * sums[j];
    else
        for (es_size j = 0; j < cols; j++) c[j] = fmaf(beta, c[j], alpha * sums[j]);
}

static void multiply_rows(const es_gemm_args *g, const packed_block *block, const float *a,
                          es_size lda, es_size i0, es_size count) {
    const float beta = block->k0 ? 1 : g->beta;
    const int unscaled = g->alpha == 1 && (beta == 0 || beta == 1), accumulate = beta == 1;
    const es_size depth = block->depth, cols = block->cols, ldc = g->ldc;
    const es_size whole_cols = unscaled ? cols - cols % TILE_COLS : 0;
    for (es_size i = 0, rows; i < count; i += rows) {
        rows = next_share(count - i, TILE_ROWS);
        const tile_function tile = tile_for(rows, TILE_COLS);
        float *c = g->c + (i0 + i) * ldc + block->j0;
        es_size j = 0;
        for (; j < whole_cols; j += TILE_COLS) {
            /* Each tile fetches a line of the next rows of A and C, which are not in any cache
             * if they are large. */
            if (FETCHES_AHEAD && count - i >= 2 * TILE_ROWS)
                UNROLLED for (int r = TILE_ROWS; r < 2 * TILE_ROWS; r++)
                    UNROLLED for (int line = 0; line < TILE_COLS; line += ES_LINE_FLOATS) {
                        __builtin_prefetch(a + (i + r) * lda + MIN(j + line, depth));
                        __builtin_prefetch(c + r * ldc + j + line, 1, 2);
                    }
            tile(depth, a + i * lda, lda, block->panels + j * depth, c + j, ldc, accumulate);
        }
        for (; j < cols; j += TILE_COLS) {
            const es_size width = MIN(cols - j, TILE_COLS);
            const tile_function narrow = tile_for(rows, width);
            if (unscaled && width % LANES == 0) {
                narrow(depth, a + i * lda, lda, block->panels + j * depth, c + j, ldc, accumulate);
                continue;
            }
            float sums[TILE_ROWS][TILE_COLS];
            narrow(depth, a + i * lda, lda, block->panels + j * depth, sums[0], TILE_COLS, 0);
            for (es_size r = 0; r < rows; r++)
                merge_row(sums[r], width, g->alpha, beta, c + r * ldc + j);
        }
    }
}

static void multiply_transposed_rows(const es_gemm_args *g, const packed_block *block) {
    float strip[STRIP_ROWS * BLOCK_DEPTH];
    for (es_size i = 0; i < g->m; i += STRIP_ROWS) {
        es_size rows = MIN(g->m - i, STRIP_ROWS);
        transpose(g->a + block->k0 * g->lda + i, g->lda, block->depth, rows, strip, BLOCK_DEPTH);
        multiply_rows(g, block, strip, BLOCK_DEPTH, i, rows);
    }
}

static void gemm_packed(const es_gemm_args *g, float *panels, es_size block_cols) {
    packed_block block = {.panels = panels};
    for (block.j0 = 0; block.j0 < g->n; block.j0 += block_cols) {
        block.cols = MIN(g->n - block.j0, block_cols);
        for (block.k0 = 0; block.k0 < g->k; block.k0 += BLOCK_DEPTH) {
            block.depth = MIN(g->k - block.k0, BLOCK_DEPTH);
            for (es_size j = 0; j < block.cols; j += TILE_COLS)
                pack_panel(g, block.k0, block.depth, block.j0 + j, MIN(block.cols - j, TILE_COLS),
                           panels + j * block.depth);
            if (g->trans_a)
                multiply_transposed_rows(g, &block);
            else
                multiply_rows(g, &block, g->a + block.k0, g->lda, 0, g->m);
        }
    }
}

static void scale_output(const es_gemm_args *g) {
    for (es_size i = 0; i < g->m; i++)
        for (float *c = g->c + i * g->ldc, *end = c + g->n; c < end; c++)
            *c = g->beta == 0 ? 0 : g->beta * *c;
}

OUT_OF_LINE void gemm_in_blocks(const es_gemm_args *g) {
    float one_panel[BLOCK_DEPTH * TILE_COLS + ES_LINE_FLOATS], *block = NULL;
    if (g->n > TILE_COLS && (g->m > FEW_ROWS || g->trans_a)) {
        es_size floats = MIN(g->k, BLOCK_DEPTH) * MIN(g->n + TILE_COLS, BLOCK_COLS);
        block = malloc((floats + ES_LINE_FLOATS) * sizeof *block);
    }
    /* Without a block, for want of memory too, one panel at a time gives the same bits. */
    gemm_packed(g, on_a_line(block ? block : one_panel), block ? BLOCK_COLS : TILE_COLS);
    free(block);
}

static void gemm_alone(const es_gemm_args *g) {
    if (g->m <= 0 || g->n <= 0)
        return;
    if (g->k <= 0 || g->alpha == 0)
        scale_output(g);
    else if (!(is_better_turned(g) && gemm_turned(g)))
        gemm_in_blocks(g);
}

static void gemm_part(const void *args, int part, es_size start, es_size end) {
    (void)part;
    es_gemm_args g = *(const es_gemm_args *)args;
    if (g.m > g.n)
        g.m = end - start, g.a += start * (g.trans_a ? 1 : g.lda), g.c += start * g.ldc;
    else
        g.n = end - start, g.b += start * (g.trans_b ? g.ldb : 1), g.c += start;
    gemm_alone(&g);
}

/* Threads split the longer side of the result, and never k. */
static void gemm(const es_gemm_args *g) {
    const int by_rows = g->m > g->n;
    es_share(gemm_part, g, es_threads(), by_rows ? g->m : g->n, by_rows ? TILE_COLS : SPLIT_GRAIN,
             (double)g->m * g->n * g->k);
}

/* c = a b for contiguous doubles, one fused multiply-add per k, in order. */
static void gemm_double(const double *a, const double *b, es_size m, es_size n, es_size k,
                        double *restrict c) {
    for (es_size i = 0; i < m; i++, a += k, c += n) {
        memset(c, 0, n * sizeof *c);
        for (es_size step = 0; step < k; step++)
            for (es_size j = 0; j < n; j++) c[j] = fma(a[step], b[step * n + j], c[j]);
    }
}
