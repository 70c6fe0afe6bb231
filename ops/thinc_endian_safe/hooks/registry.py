"""Every hook, in the order in which `check` lists them.

Each is a module that has its name, in its group's folder. It defines `SUMMARY`, `PARTS` and, unless
it is always needed, `is_needed`.
"""

from collections.abc import Iterator
from importlib import import_module

from .hook import ARITHMETIC, BYTE_ORDER, SPEED, THREADS, Hook


def _hooks(group: str, names: str) -> Iterator[Hook]:
    for name in names.split():
        it = import_module(f".{group.replace(' ', '_')}.{name}", __package__)
        yield Hook(name, group, it.SUMMARY, it.PARTS, getattr(it, "is_needed", lambda: True))


HOOKS = (
    *_hooks(BYTE_ORDER, "weights ngrams ngram_order ngrams_warning pickled_arrays msgpack"),
    *_hooks(BYTE_ORDER, "docs docbin tables kb vectors torch_weights pkuseg pymorphy japanese"),
    *_hooks(ARITHMETIC, "model_ids pickled_ops selection cpu_ops layer_norm sparse_linear"),
    *_hooks(ARITHMETIC, "layer_sums component_sums similarity ranking"),
    *_hooks(ARITHMETIC, "transformers without_pytorch"),
    *_hooks(SPEED, "parser_loop fused_layers matcher lemmatizer rulers spans"),
    *_hooks(THREADS, "parser_labels early_proofs"),  # Last, so their wrappers are the outer ones.
)
