"""Every hook, in the order in which `check` lists them."""

from . import parser_labels
from .arithmetic import (
    component_sums,
    cpu_ops,
    layer_norm,
    layer_sums,
    pickled_ops,
    ranking,
    selection,
    similarity,
    sparse_linear,
    transformers,
    without_pytorch,
)
from .byte_order import (
    docbin,
    docs,
    japanese,
    kb,
    msgpack,
    ngrams,
    ngrams_warning,
    pickled_arrays,
    pkuseg,
    pymorphy,
    tables,
    torch_weights,
    vectors,
    weights,
)
from .speed import fused_layers, parser_loop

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
    torch_weights.HOOK,
    pkuseg.HOOK,
    pymorphy.HOOK,
    japanese.HOOK,
    pickled_ops.HOOK,
    selection.HOOK,
    cpu_ops.HOOK,
    layer_norm.HOOK,
    sparse_linear.HOOK,
    layer_sums.HOOK,
    component_sums.HOOK,
    similarity.HOOK,
    ranking.HOOK,
    transformers.HOOK,
    without_pytorch.HOOK,
    parser_loop.HOOK,
    fused_layers.HOOK,
    parser_labels.HOOK,  # After parser_loop, so that its wrapper is the outer one.
)
