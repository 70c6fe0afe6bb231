"""Arrays that reach a Doc without msgpack: through `from_array`, a dict, or pickled user data."""

import copyreg
import sys
from collections.abc import Callable
from typing import Any

import srsly
from spacy.tokens import doc as doc_module

from ...byteorder import map_arrays, to_little, to_native
from ...patching.patches import Patch, SetEntry, wrap


def _from_array(original: Callable[..., Any], doc: Any, attrs: Any, array: Any) -> Any:
    return original(doc, attrs, to_native(array))


def _from_dict(original: Callable[..., Any], doc: Any, msg: Any, **options: Any) -> Any:
    return original(doc, {key: to_native(value) for key, value in msg.items()}, **options)


def _to_dict(original: Callable[..., Any], doc: Any, **options: Any) -> Any:
    return {key: to_little(value) for key, value in original(doc, **options).items()}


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

    reading = [
        wrap(doc_module.Doc, "from_array", _from_array),
        wrap(doc_module.Doc, "from_dict", _from_dict),
        wrap(doc_module, "unpickle_doc", _unpickle_doc),
    ]
    writing = [
        SetEntry(copyreg.dispatch_table, doc_module.Doc, reduce),
        wrap(doc_module.Doc, "to_dict", _to_dict),
    ]
    return [*reading, *writing] if sys.byteorder == "big" else reading
