"""Spares the rulers work whose result they never read."""

from types import SimpleNamespace
from typing import Any

from ...inference.recognition import is_spacys_own
from ...patching.functions import redirect
from ...patching.patches import Original
from .. import specimens
from ..hook import Part


def _require_patterns(original: Original, ruler: Any) -> Any:
    """spaCy counts every label's patterns for each text, only to learn whether there is one."""
    tables = (ruler.token_patterns, ruler.phrase_patterns) if is_spacys_own(ruler) else ()
    if not any(any(table.values()) for table in tables):
        return original(ruler)


def _set_attributes(original: Original, ruler: Any, doc: Any, matches: Any) -> None:
    """spaCy makes a Span of each match, only to find one token in it."""
    if not (is_spacys_own(ruler) and is_spacys_own(doc)):
        return original(ruler, doc, matches)
    write = original.__globals__["set_token_attrs"]
    size = len(doc) if doc.vocab is ruler.vocab and doc.doc is doc else 0
    for match in matches:
        rule, _, start, end = match
        index = ruler.indices[rule]
        place = (end if index < 0 else start) + index
        if 0 <= start <= place < end <= size:
            write(doc[place], ruler.attrs[rule])
        else:
            original(ruler, doc, [match])


def _attributes(module: Any) -> Any:
    (doc,) = specimens.docs("a b c a b")
    ruler = module.AttributeRuler(doc.vocab)
    for index in (0, -1, 1, -2):
        ruler.add([[{"ORTH": "a"}, {}], [{}, {}, {"ORTH": "c"}]], {"LEMMA": str(index)}, index)
    return ruler(doc).to_array("LEMMA")


def _entities(module: Any) -> Any:
    (doc,) = specimens.docs("a b")
    ruler = module.EntityRuler(SimpleNamespace(vocab=doc.vocab))  # A real pipeline is slow to make.
    ruler.token_patterns["A"].append([{}])
    ruler.matcher.add("A", [[{}]])
    return repr(ruler.match(doc))


_FINDING = [redirect("EntityRuler._require_patterns", _require_patterns)]
_SETTING = [redirect("AttributeRuler.set_annotations", _set_attributes)]

SUMMARY = "the rulers skip work whose result they never read"
PARTS = [
    Part("spacy.pipeline.entityruler", _FINDING, "finding entities", sample=_entities),
    Part("spacy.pipeline.attributeruler", _SETTING, "setting attributes", sample=_attributes),
]
