"""Sends the rule lemmatizer through `rules.lemmas`, and frees its cache with a memory zone."""

import contextlib
from collections.abc import Iterator
from itertools import product
from typing import Any

from ...inference.recognition import is_spacys_own
from ...patching.functions import redirect
from ...patching.patches import Gate, Original, Patch, wrap
from ...rules import lemmas
from ..hook import Part

_BASE = "spacy.pipeline.lemmatizer"


def _home(method: Any) -> str:
    """A wrapper can copy a function's `__module__`, but not its globals."""
    return getattr(method, "__globals__", {}).get("__name__", "")


def _call(original: Original, lemmatizer: Any, doc: Any) -> Any:
    method: Any = is_spacys_own(lemmatizer) and is_spacys_own(doc) and lemmatizer.lemmatize
    if not (
        _home(method).startswith("spacy.")
        and method.__name__ == "rule_lemmatize"
        and id(getattr(method, "__self__", None)) == id(lemmatizer)
        and not method.__closure__  # With super(), it would need the lemmatizer itself.
        and lemmatizer._validated
        and getattr(doc, "vocab", None) is lemmatizer.vocab
        and doc.doc is doc  # Not a Span.
    ):
        return original(lemmatizer, doc)
    reads_tags = _home(lemmatizer.is_base_form) in (_BASE, "spacy.lang.en.lemmatizer")
    try:
        if _home(method) == _BASE and reads_tags:
            lemmas.lemmatize_by_tags(lemmatizer, doc)
        else:
            lemmas.lemmatize_each(lemmatizer, doc)
    except Exception as error:
        lemmatizer.get_error_handler()(lemmatizer.name, lemmatizer, [doc], error)
        return None
    return doc


@contextlib.contextmanager
def _memory_zone(original: Original, nlp: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
    caches = [
        component.cache
        for _, component in nlp.components
        if is_spacys_own(component)
        and _home(getattr(component, "lemmatize", None)).startswith("spacy.")
        and type(component.cache) is dict
    ]
    forgetting = lemmas.forgetting_freed_words(caches, nlp.vocab.strings)
    with forgetting, original(nlp, *args, **kwargs) as pool:
        yield pool


def _wrap_memory_zone(module: Any, gate: Gate) -> Patch | list[Patch]:
    if hasattr(module.Language, "memory_zone"):
        return wrap("Language.memory_zone", _memory_zone)(module, gate)
    return []  # spaCy 3.7 has none.


def _lemmas(module: Any) -> Any:
    from spacy.lang.en.lemmatizer import EnglishLemmatizer
    from spacy.lookups import Lookups
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    lemmatizer, lookups = EnglishLemmatizer(Vocab(), None, mode="rule"), Lookups()
    rules = {"noun": [["s", ""]], "verb": [["s", "e"], ["s", ""]], "adj": []}
    lookups.add_table("lemma_rules", rules)
    lookups.add_table("lemma_index", {"noun": ["oat"], "verb": ["oate", "bu"]})
    lemmatizer.initialize(lookups=lookups)
    parts = "NOUN", "VERB", "ADJ", "PROPN", "SPACE"
    tags = list(product(parts, ("", "Number=Sing", "Degree=Pos")))
    names, morphologies = map(list, zip(*tags, *tags))
    words = ["Oats"] * len(tags) + ["Bus"] * len(tags)
    answers = []
    for lemmatizer.overwrite in (False, False, True):
        doc = Doc(lemmatizer.vocab, words, pos=names, morphs=morphologies)
        doc[0].lemma_ = "kept"
        answers.append(lemmatizer(doc).to_array("LEMMA"))
    return answers


SUMMARY = "the rule lemmatizer is quick, and forgets the words of a memory zone"
PARTS = [
    Part(_BASE, [redirect("Lemmatizer.__call__", _call)], "lemmatizing", sample=_lemmas),
    Part("spacy.language", [_wrap_memory_zone]),
]
