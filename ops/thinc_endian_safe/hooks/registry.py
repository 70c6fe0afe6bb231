"""Every hook, in the order in which `check` lists them. Each is a module that has its name."""

from importlib import import_module

from .hook import Hook


def _hooks(package: str, names: str) -> list[Hook]:
    return [import_module(f"{package}.{name}", __package__).HOOK for name in names.split()]


HOOKS = (
    *_hooks(".byte_order", "weights ngrams ngram_order ngrams_warning pickled_arrays msgpack"),
    *_hooks(".byte_order", "docs docbin tables kb vectors torch_weights pkuseg pymorphy japanese"),
    *_hooks("", "model_ids"),
    *_hooks(".arithmetic", "pickled_ops selection cpu_ops layer_norm sparse_linear"),
    *_hooks(".arithmetic", "layer_sums component_sums similarity ranking"),
    *_hooks(".arithmetic", "transformers without_pytorch"),
    *_hooks(".speed", "parser_loop fused_layers matcher lemmatizer rulers spans"),
    *_hooks("", "parser_labels early_proofs"),  # Last, so that their wrappers are the outer ones.
)
