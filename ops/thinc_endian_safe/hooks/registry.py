"""Every hook, in the order in which `check` lists them."""

from .arithmetic import (
    component_sums,
    cpu_ops,
    layer_norm,
    layer_sums,
    pickled_ops,
    selection,
    sparse_linear,
)
from .byte_order import (
    docbin,
    docs,
    kb,
    msgpack,
    ngrams,
    ngrams_warning,
    pickled_arrays,
    tables,
    vectors,
    weights,
)
from .speed import parser_loop

HOOKS = (
    weights.HOOK,
    ngrams.HOOK,
    ngrams_warning.HOOK,
    pickled_arrays.HOOK,
    msgpack.HOOK,
    docs.HOOK,
    docbin.HOOK,
    tables.HOOK,
    kb.HOOK,
    vectors.HOOK,
    pickled_ops.HOOK,
    selection.HOOK,
    cpu_ops.HOOK,
    layer_norm.HOOK,
    sparse_linear.HOOK,
    layer_sums.HOOK,
    component_sums.HOOK,
    parser_loop.HOOK,
)
