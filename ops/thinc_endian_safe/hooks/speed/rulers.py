"""Spares the rulers work whose result they never read."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ...patching.functions import Overlay, redirect
from .. import specimens
from ..hook import SPEED, Hook, Part

# The modules of components that only annotate. They neither split tokens nor change a word.
_ANNOTATORS = re.compile(
    r"spacy\.pipeline\.(attributeruler|dep_parser|edit_tree_lemmatizer|entity_linker|entityruler"
    r"|lemmatizer|morphologizer|ner|sentencizer|senter|span_finder|span_ruler|spancat|tagger"
    r"|textcat|textcat_multilabel|tok2vec)"
    r"|spacy\.lang\.\w+\.lemmatizer"
    r"|spacy_curated_transformers\.pipeline\.transformer|spacy_transformers\.pipeline_component"
)
_OF_THE_WORD = re.compile(r"ORTH|LOWER|NORM|SHAPE|PREFIX|SUFFIX|LENGTH|(IS|LIKE)_\w+")
_ANNOTATIONS = {"TAG", "POS", "MORPH", "LEMMA", "DEP", "NORM"}


def _change_nothing(tokenizer: Any, components: list[Any], phrase_matcher: Any) -> bool:
    from spacy.attrs import IDS

    names = {number: name for name, number in IDS.items()}
    matched = names.get(phrase_matcher.__reduce__()[1][3], "")  # Nothing else tells it.
    if not _OF_THE_WORD.fullmatch(matched):
        return False
    has_entities = not type(tokenizer).__module__.startswith("spacy.")
    for each in components:
        home = type(each).__module__
        if not _ANNOTATORS.fullmatch(home):
            return False
        if home.endswith(".dep_parser") and each.cfg.get("learn_tokens"):  # It merges tokens.
            return False
        if home.endswith("ruler") and _has_callbacks(each):
            return False
        written = set().union(*each.attrs) if home.endswith(".attributeruler") else ()
        if {names.get(name) for name in written} - (_ANNOTATIONS - {matched}):
            return False
        if home.endswith(".ner") and has_entities:  # It would learn their labels.
            return False
        has_entities |= home.endswith((".ner", ".entityruler", ".span_ruler"))
    return True


def _has_callbacks(ruler: Any) -> bool:
    matchers = [getattr(ruler, name, None) for name in ("matcher", "phrase_matcher")]
    callbacks = (each.__reduce__()[1][2] for each in matchers if each is not None)
    return any(callback is not None for each in callbacks for callback in each.values())


def _pipe(nlp: Any, ruler: Any, phrases: list[str]) -> Any:
    """spaCy has already disabled the ruler and what follows it."""
    from spacy.pipeline.transition_parser import Parser
    from thinc.model import set_dropout_rate

    components = [each for _, each in nlp.pipeline]
    if not (phrases and _change_nothing(nlp.tokenizer, components, ruler.phrase_matcher)):
        return nlp.pipe(phrases)
    for each in components:
        if isinstance(each, Parser):  # Parsing would do this, and saved files show it.
            set_dropout_rate(each.model, 0.0)
    return nlp.pipe(phrases, disable=nlp.pipe_names)


def _add_patterns(original: Callable[..., Any], ruler: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The pipeline itself stays whole, since other threads may be using it."""
    nlp = ruler.nlp
    if type(nlp) is Overlay:
        return original(ruler, *args, **kwargs)
    ruler.nlp = Overlay(nlp, pipe=partial(_pipe, nlp, ruler))
    try:
        return original(ruler, *args, **kwargs)
    finally:
        ruler.nlp = nlp


def _require_patterns(original: Callable[..., Any], ruler: Any) -> Any:
    """spaCy counts every label's patterns for each text, only to learn whether there is one."""
    if not (any(ruler.token_patterns.values()) or any(ruler.phrase_patterns.values())):
        return original(ruler)


def _set_attributes(original: Callable[..., Any], ruler: Any, doc: Any, matches: Any) -> None:
    """spaCy makes a Span of each match, only to find one token in it."""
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


def _attributes() -> Any:
    from spacy.pipeline import AttributeRuler

    (doc,) = specimens.docs("a b c a b")
    ruler = AttributeRuler(doc.vocab)
    for index in (0, -1, 1, -2):
        ruler.add([[{"ORTH": "a"}, {}], [{}, {}, {"ORTH": "c"}]], {"LEMMA": str(index)}, index)
    return ruler(doc).to_array("LEMMA")


def _phrases(module: str, name: str) -> Any:
    from importlib import import_module

    from spacy.language import Language
    from spacy.tokens import Doc

    # spaCy's own tokenizer takes long to make.
    nlp = Language(create_tokenizer=lambda nlp: lambda text: Doc(nlp.vocab, text.split()))
    ruler = getattr(import_module(module), name)(nlp, phrase_matcher_attr="LOWER")
    ruler.add_patterns([{"label": "A", "pattern": "b C"}, {"label": "B", "pattern": [{}]}])
    return repr([ruler.patterns, ruler.match(nlp.make_doc("a B c"))])


def _part(module: str, name: str, *more: Any) -> Part:
    plans = [redirect(f"{name}.add_patterns", _add_patterns), *more]
    return Part(module, plans, f"{name}.add_patterns", sample=partial(_phrases, module, name))


HOOK = Hook(
    "rulers",
    SPEED,
    "the rulers skip work whose result they never read",
    [
        _part(
            "spacy.pipeline.entityruler",
            "EntityRuler",
            redirect("EntityRuler._require_patterns", _require_patterns),
        ),
        _part("spacy.pipeline.span_ruler", "SpanRuler"),
        Part(
            "spacy.pipeline.attributeruler",
            [redirect("AttributeRuler.set_annotations", _set_attributes)],
            "setting attributes",
            sample=_attributes,
        ),
    ],
)
