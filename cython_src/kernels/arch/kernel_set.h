/* Builds one kernel set. The including file chooses the instruction set and defines:
 *
 *   SET_SYMBOL, SET_NAME    the set's C symbol and its name
 *   vec, LANES              a vector of floats that may be unaligned, and its length
 *   TILE_ROWS, TILE_VECS    gemm's tile, which must fit the registers
 *   TILE_UNROLL             how many steps of k make one turn of its loop
 *   BLOCK_COLS              how many packed columns stay in the level 2 cache
 *   STRIP_ROWS              how many rows of a transposed A are turned at a time
 *   FETCHES_AHEAD           1 where prefetching the next tile's rows was measured to help
 *   splat(x)                x in every lane
 *   fused(a, b, c)          a * b + c, rounded once
 *   load_columns(p, ld, v)  v[t][lane] = p[lane * ld + t], for t from 0 to 3
 *
 * It may define SPLAT_IN_TURN(row, k), which is splat(row[k]) but may read k's whole group of four.
 *
 * Outside gemm the kernels are plain loops. The compiler may vectorise them but may not
 * reorder their arithmetic.
 */
#include "ops/sums.h"
#include "ops/activations.h"
#include "ops/layer_norm.h"
#include "gemm/driver.h"
#include "ops/encoder.h"
#include "ops/maxout.h"
#include "ops/optimizer.h"
#include "ops/rows.h"
#include "ops/parser.h"
#include "ops/attention.h"

const es_kernel_set SET_SYMBOL = {
    SET_NAME,
#define ES_KERNEL(name, parameters) name,
#include "kernel_list.h"
#undef ES_KERNEL
};
