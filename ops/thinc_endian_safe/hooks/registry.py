"""Every hook. Its patches come from `patches()` in the module of the same name.

Any of our modules can set off a hook by importing Thinc or srsly, and is then only half loaded.
So a hook imports such a module whole, and uses its names only when it is called.
"""

from collections.abc import Callable
from typing import NamedTuple

from .. import settings

BYTE_ORDER = "byte order"
ARITHMETIC = "arithmetic"
SPEED = "speed"


class Hook(NamedTuple):
    name: str
    group: str
    package: str  # The hook goes in once this has been imported.
    summary: str
    needed: Callable[[], bool] = lambda: True


HOOKS = (
    Hook("weights", BYTE_ORDER, "thinc", "parameters and vectors load in native order"),
    Hook("ngrams", BYTE_ORDER, "thinc", "n-grams hash as on x86"),
    Hook(
        "ngrams_warning",
        BYTE_ORDER,
        "spacy",
        "training warns while the ngrams hook is skipped",
        needed=lambda: "ngrams" in settings.skipped_hooks(),
    ),
    Hook("pickled_arrays", BYTE_ORDER, "thinc", "pickled models and optimizers cross"),
    Hook("msgpack", BYTE_ORDER, "srsly", "arrays in msgpack, and so Doc bytes, cross"),
    Hook("docs", BYTE_ORDER, "spacy", "Docs as arrays and dicts, and pickled user data, cross"),
    Hook("docbin", BYTE_ORDER, "spacy", "DocBin corpora cross"),
    Hook("tables", BYTE_ORDER, "spacy", "lookup tables, and so pickled vocabularies, cross"),
    Hook("kb", BYTE_ORDER, "spacy", "knowledge bases on disk cross"),
    Hook("vectors", BYTE_ORDER, "spacy", "vectors made from a foreign array work"),
    Hook(
        "pickled_ops",
        ARITHMETIC,
        "thinc",
        "unpickled models move onto the backend",
        needed=settings.backend_selected,
    ),
    Hook(
        "selection",
        ARITHMETIC,
        "thinc",
        "the backend is Thinc's default for the CPU",
        needed=settings.backend_selected,
    ),
    Hook("cpu_ops", ARITHMETIC, "thinc", "optimizers, to_cpu and with_cpu use the backend"),
    Hook("layer_norm", ARITHMETIC, "thinc", "LayerNorm runs on the backend"),
    Hook("sparse_linear", ARITHMETIC, "thinc", "SparseLinear runs on the backend"),
    Hook("layer_sums", ARITHMETIC, "thinc", "Thinc's layers and losses sum in x86's order"),
    Hook("component_sums", ARITHMETIC, "spacy", "spaCy's layers and losses sum in x86's order"),
    Hook("parser_loop", SPEED, "spacy", "the parser and NER step without GIL traffic"),
)
