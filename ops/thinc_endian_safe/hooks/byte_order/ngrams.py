"""NumpyOps.ngrams hashes the keys' raw memory, so it is given the memory that x86 has."""

from typing import Any

import numpy

from ... import backend
from ...patching.functions import redirect
from ...patching.patches import Original, wrap
from .. import specimens
from ..hook import Part

# From stock spaCy on x86: the hashes of the words a and b, and of the pair.
_WORDS, _PAIR = [11901859001352538922, 15598372446745583797], 1560407293261670024


def _ngrams(original: Original, ops: Any, n: int, keys: Any) -> Any:
    return original(ops, n, numpy.ascontiguousarray(keys, "<u8").view("u8"))


def _thinc_hashes(module: Any) -> bool:
    return module.NumpyOps().ngrams(2, numpy.array(_WORDS, "uint64")).tolist() == [_PAIR]


def _spacy_extracts(module: Any) -> bool:
    from thinc.backends import NumpyOps

    layer, docs = module.extract_ngrams(2, "ORTH"), specimens.docs("a b")
    for ops in NumpyOps(), backend.EndianSafeOps():
        layer.ops = ops
        if sorted(layer.predict(docs)[0].tolist()) != sorted([*_WORDS, _PAIR]):
            return False
    return True


SUMMARY = "n-grams hash as on x86"
PARTS = [
    Part("thinc.backends", [wrap("NumpyOps.ngrams", _ngrams)], "hashing n-grams", _thinc_hashes),
    # It needs no patch, but spaCy could order the keys' bytes itself.
    Part("spacy.ml.extract_ngrams", [redirect("forward")], "n-gram features", _spacy_extracts),
]
