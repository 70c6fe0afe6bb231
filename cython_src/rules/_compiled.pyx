# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The compiled half of the rules. In Python, a Matcher's index would slow a small one by a third."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

include "costs.pxi"
include "log.pxi"
include "search.pxi"
include "lists.pxi"
