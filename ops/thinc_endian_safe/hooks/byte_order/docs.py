"""Arrays that reach a Doc without msgpack: through `from_array`, a dict, or pickled user data."""

import copyreg
import sys
from collections.abc import Callable
from typing import Any

from ...byteorder import map_arrays, to_little, to_native
from ...patching.patches import Patch, wrap, wrap_entry
from ..hook import BYTE_ORDER, Hook, Part


def _from_array(original: Callable[..., Any], doc: Any, attrs: Any, array: Any) -> Any:
    return original(doc, attrs, to_native(array))


def _from_dict(original: Callable[..., Any], doc: Any, msg: Any, **options: Any) -> Any:
    return original(doc, {key: to_native(value) for key, value in msg.items()}, **options)


def _to_dict(original: Callable[..., Any], doc: Any, **options: Any) -> Any:
    return {key: to_little(value) for key, value in original(doc, **options).items()}


def _unpickle_doc(original: Callable[..., Any], *args: Any) -> Any:
    doc = original(*args)
    map_arrays(doc.user_data, to_native, in_place=True)
    return doc


def _pickle_doc(original: Callable[..., Any], doc: Any) -> Any:
    import srsly

    reduced = original(doc)
    if map_arrays(doc.user_data, to_little) is doc.user_data:
        return reduced
    unpickle, (vocab, pickled_extras, content) = reduced
    # A private copy can change in place, which keeps what it shares with users' own objects.
    extras = srsly.pickle_loads(pickled_extras)
    map_arrays(extras[0], to_little, in_place=True)
    return unpickle, (vocab, srsly.pickle_dumps(extras), content)


def _patches(module: Any) -> list[Patch]:
    patches = [
        wrap(module.Doc, "from_array", _from_array),
        wrap(module.Doc, "from_dict", _from_dict),
        wrap(module, "unpickle_doc", _unpickle_doc),
    ]
    if sys.byteorder == "big":
        patches.append(wrap_entry(copyreg.dispatch_table, module.Doc, _pickle_doc))
        patches.append(wrap(module.Doc, "to_dict", _to_dict))
    return patches


HOOK = Hook(
    "docs",
    BYTE_ORDER,
    "Docs as arrays and dicts, and pickled user data, cross",
    [Part("spacy.tokens.doc", _patches, {"spacy/tokens/doc.pyx": "pickle_doc"})],
)
