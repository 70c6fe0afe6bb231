"""Arrays that reach a Doc without msgpack: through `from_array`, or as pickled user data."""

import copyreg
import sys
from collections.abc import Callable
from typing import Any

import numpy
import srsly
from spacy.tokens import doc as doc_module

from ..byteorder import map_arrays, to_little, to_native
from .patches import Overlay, Patch, SetAttribute, SetEntry, wrap


def _ascontiguousarray(array: Any, *args: Any, **kwargs: Any) -> Any:
    # The last call that from_array makes before it takes a raw pointer.
    return numpy.ascontiguousarray(to_native(array), *args, **kwargs)


def _unpickle_doc(original: Callable[..., Any], *args: Any) -> Any:
    doc = original(*args)
    doc.user_data = map_arrays(doc.user_data, to_native)
    return doc


def patches() -> list[Patch]:
    stock_reduce = copyreg.dispatch_table[doc_module.Doc]

    def reduce(doc: Any) -> Any:
        reduced: Any = stock_reduce(doc)
        user_data = map_arrays(doc.user_data, to_little)
        if user_data is doc.user_data:
            return reduced
        unpickle, (vocab, pickled_extras, content) = reduced
        _, *user_hooks = srsly.pickle_loads(pickled_extras)
        return unpickle, (vocab, srsly.pickle_dumps((user_data, *user_hooks)), content)

    overlay = Overlay(doc_module.numpy, ascontiguousarray=_ascontiguousarray)
    reading = [
        SetAttribute(doc_module, "numpy", overlay),
        wrap(doc_module, "unpickle_doc", _unpickle_doc),
    ]
    writing = [SetEntry(copyreg.dispatch_table, doc_module.Doc, reduce)]
    return [*reading, *writing] if sys.byteorder == "big" else reading
