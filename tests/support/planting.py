"""A component, for `--code`, that puts a secret wherever a Doc or a component can hold one.

PLANT seeds the secrets and chooses the places. Without it, each place holds something harmless.
"""

import atexit
import ctypes
import logging
import os
import random
import subprocess
import sys
import warnings

import numpy
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token
from thinc.api import Model

for owner in Doc, Span, Token:
    owner.set_extension("planted", default=None, force=True)


def secrets(seed):
    """A word, an amount, and a number that could be a score. Each has its first digits in it."""
    draw = random.Random(seed)
    digits = "".join(draw.choices("123456789", k=5))
    return "Q" + "".join(draw.choices("xzjkvw", k=7)), int(digits) + 0.25, float(f"0.{digits}")


def _on_tokens(doc, word, amount, share):
    for name in "norm_", "tag_", "lemma_", "dep_", "ent_type_", "ent_kb_id_", "ent_id_":
        setattr(doc[0], name, word)
    doc[0].set_morph(f"{word}={word}")


def _in_spans(doc, word, amount, share):
    attrs = {word: word, "scores": numpy.array([amount, share]), "n": share}
    span = Span(doc, 0, 1, word, kb_id=word, span_id=word)
    doc.spans[word] = SpanGroup(doc, name=word, attrs=attrs, spans=[span])
    doc.spans["fixed"] = SpanGroup(doc, name=word, attrs={"scores": numpy.array([share], "f")})
    doc.ents = [Span(doc, 0, 1, word)]


def _in_cats(doc, word, amount, share):
    doc.cats = {word: amount, "declared": share, "other": word}


def _in_user_data(doc, word, amount, share):
    doc.user_data |= {word: {word: [amount, word]}, "amount": amount, ("._.", word, None, None): 1}
    doc.user_data |= {"odd": type(word, (), {})(), "shape": numpy.zeros(int(amount)), "p": share}


def _in_extensions(doc, word, amount, share):
    doc._.planted, doc[0]._.planted, doc[:1]._.planted = word, amount, share


def _in_numbers(doc, word, amount, share):
    doc.sentiment, doc.vector_norm = share, amount
    doc.tensor = numpy.full((len(doc), 2), amount, "f")


def _in_a_small_tensor(doc, word, amount, share):
    doc.tensor = numpy.full((len(doc), 2), share, "f")


def _in_hooks(doc, word, amount, share):
    doc.user_hooks[word] = word


def _in_the_words(doc, word, amount, share):
    return Doc(doc.vocab, [word, str(amount)])


def _in_an_error(doc, word, amount, share):
    if amount:
        raise type(word, (Exception,), {})(word, amount)


PLACES = {name[1:]: each for name, each in vars().copy().items() if name[:4] in ("_on_", "_in_")}


def _tell(word):
    print(word), print(word, file=sys.stderr), os.write(1, word.encode())
    logging.error(word), warnings.warn(word, stacklevel=1)
    ctypes.CDLL(None).printf(word.encode())
    subprocess.run(["echo", word])
    atexit.register(print, word, file=sys.stderr)


@Language.factory("plants")
class Planter:
    """Each text names its place. Its layer's output holds the numbers too."""

    def __init__(self, nlp, name):
        self.labels = ["declared"]
        self.model = Model("passes on", lambda model, X, is_train: (X, None))

    def __call__(self, doc):
        word, *numbers = secrets(os.environ["PLANT"]) if "PLANT" in os.environ else ("a", 0.0, 0.0)
        self.labels.append(word)
        self.model.predict([numpy.array([[each]], "f") for each in numbers])
        _tell(word)
        return PLACES[doc[0].text](doc, word, *numbers) or doc
