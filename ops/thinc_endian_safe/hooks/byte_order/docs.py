"""Arrays that reach a Doc without msgpack: through `from_array`, a dict, or pickled user data."""

import copyreg
import sys
from typing import Any

from ...byteorder import FOREIGN, IS_BIG_ENDIAN, PREFIX, map_arrays, to_little, to_native
from ...patching.patches import Original, wrap, wrap_entry
from .. import specimens
from ..hook import Part


def _from_array(original: Original, doc: Any, attrs: Any, array: Any) -> Any:
    return original(doc, attrs, to_native(array))


def _from_dict(original: Original, doc: Any, msg: Any, **options: Any) -> Any:
    return original(doc, {key: to_native(value) for key, value in msg.items()}, **options)


def _to_dict(original: Original, doc: Any, **options: Any) -> Any:
    return {key: to_little(value) for key, value in original(doc, **options).items()}


def _unpickle_doc(original: Original, *args: Any) -> Any:
    doc = original(*args)
    map_arrays(doc.user_data, to_native, in_place=True)
    return doc


def _pickle_doc(original: Original, doc: Any) -> Any:
    import srsly

    reduced = original(doc)
    # Another library's pickler has a form of its own. NumPy tags the order of the arrays in it.
    is_spacys = reduced[0] is sys.modules["spacy.tokens.doc"].unpickle_doc
    if not is_spacys or map_arrays(doc.user_data, to_little) is doc.user_data:
        return reduced
    unpickle, (vocab, pickled_extras, content) = reduced
    # A private copy can change in place, which keeps what it shares with users' own objects.
    extras = srsly.pickle_loads(pickled_extras)
    map_arrays(extras[0], to_little, in_place=True)
    return unpickle, (vocab, srsly.pickle_dumps(extras), content)


def _arrays_cross(module: Any) -> bool:
    tagged, blank, loaded = specimens.docs("a b", "a b", "")
    tagged[0].tag_, tagged.tensor = "DT", specimens.numbers().astype("f")
    message, tags = tagged.to_dict(), tagged.to_array(["TAG"])
    native = {"array_body": to_native(message["array_body"]), "tensor": specimens.numbers()}
    return (
        specimens.are_little(message["tensor"])
        and message["array_body"].dtype.str == "<u8"
        and specimens.are_native(loaded.from_dict(message | native).tensor)
        # Last, because stock spaCy warns of it.
        and blank.from_array(["TAG"], tags.astype(PREFIX[FOREIGN] + "u8"))[0].tag_ == "DT"
    )


def _user_data_crosses(module: Any) -> bool:
    def hold(array: Any) -> Any:
        (doc,) = specimens.docs("a")
        doc.user_data["key"] = [array]
        return doc

    return specimens.cross_in_a_pickle(
        "docs", hold, lambda doc: doc.user_data["key"][0], module.pickle_doc
    )


_ARRAYS = [wrap("Doc.from_array", _from_array), wrap("Doc.from_dict", _from_dict)]
_PICKLES = [wrap("unpickle_doc", _unpickle_doc)]
if IS_BIG_ENDIAN:
    _ARRAYS.append(wrap("Doc.to_dict", _to_dict))
    _PICKLES.append(wrap("pickle_doc", _pickle_doc))
    _PICKLES.append(wrap_entry(lambda module: (copyreg.dispatch_table, module.Doc), _pickle_doc))

SUMMARY = "Docs as arrays and dicts, and pickled user data, cross"
PARTS = [
    Part("spacy.tokens.doc", _ARRAYS, "Docs as arrays and dicts", _arrays_cross),
    Part("spacy.tokens.doc", _PICKLES, "pickling Docs", _user_data_crosses),
]
