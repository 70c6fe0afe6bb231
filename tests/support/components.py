"""Custom components, for `--code`. Settings in the environment make them misbehave."""

import itertools
import os
import signal
import sys
import uuid
from pathlib import Path

import numpy
from spacy.language import Language
from spacy.tokens import Doc, SpanGroup, Token

FATAL = "This text is fatal"
NUMBERS = itertools.count()

Doc.set_extension("risk", getter=lambda doc: os.environ.get("RISK", "low"), force=True)
Token.set_extension("size", getter=len, force=True)
Doc.set_extension("trace_id", default=None, force=True)
Doc.set_extension("limit", default=100, force=True)
Doc.set_extension("customer", default=None, force=True)


@Language.component("dies")
def dies(doc):
    """Kills its process at the fatal text, for as long as there are files in the folder DEATHS."""
    if FATAL in doc.text and "DEATHS" in os.environ:
        for ticket in Path(os.environ["DEATHS"]).iterdir():
            ticket.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
    return doc


@Language.component("counts")
def counts(doc):
    doc.user_data["number"] = next(NUMBERS)
    return doc


@Language.component("traces")
def traces(doc):
    doc._.trace_id = str(uuid.uuid4())
    doc.user_data["took"] = {"seconds": uuid.uuid4().int % 10**6 / 1e11}
    doc.spans["traced"] = SpanGroup(doc, attrs={"took": doc.user_data["took"]})
    doc.user_data["risk"] = os.environ.get("RISK", "low")
    return doc


@Language.component("first_form")
def first_form(doc):
    for token in doc:
        token.lemma_ = next(iter({token.text + ending for ending in "aeiou"}))
    return doc


@Language.factory("journal")
def journal(nlp, name):
    stream = sys.stderr
    return lambda doc: print(doc.text, file=stream) or doc


@Language.component("leaks")
def leaks(doc):
    """Lets the text out in every way that a component can."""
    print(doc.text)
    os.write(2, doc.text.encode())
    if os.environ.get("LEAK") == "raise":
        raise KeyError(doc.text)
    if os.environ.get("LEAK"):
        doc[0].lemma_ = doc[0].text + "!"
        doc.spans[doc[0].text] = [doc.char_span(0, len(doc[0]), kb_id=doc[0].text)]
        doc.user_data[doc[0].text] = {doc[0].text: 123.25}
        doc[0].tag_ = doc[0].ent_type_ = doc[0].text
        doc.cats[doc[0].text] = 123.25
        doc.spans["found"] = [doc.char_span(0, len(doc[0]), label=doc[0].text)]
    doc.user_data["balance"] = amount = 123.25 * bool(os.environ.get("LEAK"))
    doc.spans["claims"] = SpanGroup(doc, attrs={"amount": amount})
    doc.spans["paid"] = SpanGroup(doc, attrs={"scores": numpy.array([amount])})
    doc.cats["owed"] = amount
    doc._.customer = doc.text + os.environ.get("LEAK", "")
    return doc
