# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The compiled half of a Matcher's index. In Python it would slow a small matcher by a third."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

include "costs.pxi"
include "log.pxi"
include "search.pxi"
