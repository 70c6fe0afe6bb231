/* Builds one kernel set. The including file chooses the instruction set and defines:
 *
 *   SET_SYMBOL, SET_NAME    the set's C symbol and its name
 *   vec, LANES              a vector of floats that may be unaligned, and its length
 *   TILE_ROWS, TILE_VECS    gemm's tile, which must fit the registers: at most 6 rows
 *   TILE_UNROLL             how many steps of k make one turn of its loop
 *   splat(x)                x in every lane
 *   fused(a, b, c)          a * b + c, rounded once
 *   load_columns(p, ld, v)  v[t][lane] = p[lane * ld + t], for t from 0 to 3
 *
 * Outside gemm the kernels are plain loops. The compiler may vectorise them but may not
 * reorder their arithmetic.
 */
#include "ops/activations.h"
#include "gemm/driver.h"
#include "ops/layer_norm.h"
#include "ops/lstm.h"
#include "ops/maxout.h"
#include "ops/optimizer.h"
#include "ops/rows.h"
#include "ops/transformer.h"
#include "ops/windows.h"

const es_kernel_set SET_SYMBOL = {
    SET_NAME,
#define ES_KERNEL(name, parameters) name,
#include "kernel_list.h"
#undef ES_KERNEL
};
