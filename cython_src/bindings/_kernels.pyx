# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The compiled kernels. Every argument is checked here, before anything is written."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

import numpy

cdef extern from *:
    const char* _SOURCE_DIGEST "SOURCE_DIGEST"  # setup.py defines it.

SOURCE_DIGEST = _SOURCE_DIGEST.decode("ascii")

include "kernel_sets.pxi"
include "arrays.pxi"
include "gemm.pxi"
include "hashing.pxi"
include "tables.pxi"
include "layer_norm.pxi"
include "maxout.pxi"
include "optimizer.pxi"
include "activations.pxi"
include "reductions.pxi"
include "sparse.pxi"
include "attention.pxi"
include "encoder.pxi"
include "parser.pxi"
include "layers.pxi"
include "classes.pxi"
