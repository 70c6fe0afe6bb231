"""A component that leaves every kind of thing on a Doc, and can change any one of them.

Each thing is a function of a Doc and of 0 or 1. The Doc's text is a seed, which chooses how the
values are nested and where they are put. The frozen record of format 3 holds what this gives.
"""

import collections
import dataclasses
import datetime
import decimal
import enum
import os
import random
import types
import uuid

import numpy
import pydantic
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token

for owner in Doc, Span, Token:
    owner.set_extension("busy", default=None, force=True)

Pair = collections.namedtuple("Pair", "left right")
Decision = enum.Enum("Decision", "approve reject")


@dataclasses.dataclass
class Finding:
    value: object


class Model(pydantic.BaseModel):
    value: object


class Tagged(list):
    def __init__(self, value):
        self.value = value


class Result(collections.UserDict):
    def __init__(self, value):
        super().__init__(a=1)
        self.value = value


class Opaque:
    def __init__(self, value):
        self.value = value

    def __repr__(self):
        return "Opaque()"


def other_doc(doc, word="yes", **options):
    return Doc(doc.vocab, [word, "indeed"], **options)


def with_cats(doc, n):
    (inner := other_doc(doc)).cats["risk"] = 0.1 + n / 10
    return inner


VALUES = {
    "none": lambda doc, n: (None, False)[n],
    "bool": lambda doc, n: (True, 1)[n],
    "int": lambda doc, n: 2**70 + n,
    "huge int": lambda doc, n: 10**5000 + n,
    "amount": lambda doc, n: 2_500_000.0 + 200 * n,
    "timestamp": lambda doc, n: 1.8e9 + 86_400 * n,
    "amount in float32": lambda doc, n: numpy.array([2_500_000 + 200 * n, 0.5], "f"),
    "score beside an amount": lambda doc, n: [2_500_000.0, 0.25 + n / 100],
    "nan": lambda doc, n: (float("nan"), 0.0)[n],
    "text": lambda doc, n: "long " * 99 + "\ud800\r"[n],
    "bytes": lambda doc, n: bytes([n]),
    "complex": lambda doc, n: complex(1, n),
    "decimal": lambda doc, n: decimal.Decimal(("1.10", "1.1")[n]),
    "date": lambda doc, n: datetime.date(2026, 1, 1 + n),
    "time": lambda doc, n: datetime.datetime(2026, 1, 1, 0, 0, 0, n),
    "uuid": lambda doc, n: uuid.UUID(int=n),
    "enum": lambda doc, n: list(Decision)[n],
    "set": lambda doc, n: {"a", "b", ("c", n)},
    "kind of container": lambda doc, n: (list, tuple)[n]("ab"),
    "order": lambda doc, n: collections.OrderedDict.fromkeys(("ab", "ba")[n]),
    "key": lambda doc, n: {(1, "1")[n]: "value"},
    "numpy integer": lambda doc, n: numpy.int32(n),
    "numpy bool": lambda doc, n: numpy.bool_(n),
    "shape": lambda doc, n: numpy.zeros(((2, 3), (3, 2))[n]),
    "strings in an array": lambda doc, n: numpy.array(["a"] * 2000 + ["bc"[n]] + ["a"] * 2000),
    "objects in an array": lambda doc, n: numpy.array([{"a": n}, None]),
    "complex array": lambda doc, n: numpy.array([complex(1, n)]),
    "dates in an array": lambda doc, n: numpy.array([n], "datetime64[D]"),
    "structured array": lambda doc, n: numpy.array([(1, n)], "i4,f4"),
    "mask": lambda doc, n: numpy.ma.array([0.0, 2.0], mask=[n, 0]),
    "masked array": lambda doc, n: numpy.ma.array([1.0, 2.0 + n], mask=[1, 0]),
    "token": lambda doc, n: doc[n],
    "span": lambda doc, n: Span(doc, 0, 1, kb_id="ab"[n]),
    "vector of a span": lambda doc, n: Span(doc, 0, 1, vector=numpy.full(2, n, "f")),
    "score in float32": lambda doc, n: numpy.array([1500, 0.45 + 0.09 * n], "f"),
    "lexeme": lambda doc, n: doc.vocab["ab"[n]],
    "group": lambda doc, n: SpanGroup(doc, attrs={"decision": n}, spans=[doc[:1]]),
    "entities of a Doc": lambda doc, n: other_doc(doc, ents=[("B-ORG", "B-PERSON")[n], "O"]),
    "categories of a Doc": with_cats,
    "user data of a Doc": lambda doc, n: other_doc(doc, user_data={"parent": doc, "n": n}),
    "span of a Doc": lambda doc, n: other_doc(doc, ("yes", "no")[n])[:1],
    "token of a Doc": lambda doc, n: other_doc(doc, tags=["AB"[n], "C"])[0],
}
HOLDERS = [
    lambda value: [0.5, value],
    lambda value: (value, "x"),
    lambda value: {"b": 1, "a": value},
    lambda value: collections.defaultdict(list, a=value),
    lambda value: collections.deque([value]),
    lambda value: Pair(1, value),
    lambda value: types.SimpleNamespace(a=value),
    lambda value: Model(value=value),
    Finding,
    Tagged,
    Result,
]
PLACES = [
    lambda doc, value: doc.user_data.update(key=value),
    lambda doc, value: doc.user_data.update({(1, "a"): value}),
    lambda doc, value: doc._.set("busy", value),
    lambda doc, value: doc[1]._.set("busy", value),
    lambda doc, value: doc[1:]._.set("busy", value),
    lambda doc, value: doc.spans["claims"].attrs.update(decision=value),
    lambda doc, value: doc.spans["claims"].attrs.update(scores=[value]),
    lambda doc, value: doc.cats.update(detail=[value]),
]


def on_a_token(name, values):
    return lambda doc, n: setattr(doc[1], name, values[n])


def merge(doc, n):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[n : n + 2])


# What spaCy itself gives a Doc a place for.
ANNOTATIONS = {
    **{name: on_a_token(name, "AB") for name in ("norm_", "tag_", "lemma_", "dep_")},
    **{name: on_a_token(name, "AB") for name in ("ent_type_", "ent_kb_id_", "ent_id_")},
    "pos": on_a_token("pos_", ["NOUN", "VERB"]),
    "sentence": on_a_token("is_sent_start", [False, True]),
    "morph": lambda doc, n: doc[1].set_morph(f"Person={n + 1}"),
    "head": lambda doc, n: setattr(doc[1], "head", doc[2 * n]),
    "entity": lambda doc, n: doc.set_ents([Span(doc, 0, 1 + n, "ORG")]),
    "merge": merge,
    "span in a group": lambda doc, n: doc.spans["claims"].append(Span(doc, 1, 2, span_id="ab"[n])),
    "name of a group": lambda doc, n: setattr(doc.spans["claims"], "name", "ab"[n]),
    "category": lambda doc, n: doc.cats.update(amount=2_500_000 + 200 * n),
    "sentiment": lambda doc, n: setattr(doc, "sentiment", 0.9 - 1.8 * n),
    "tensor": lambda doc, n: setattr(doc, "tensor", numpy.full((3, 2), n, "f")),
    "vector": lambda doc, n: setattr(doc, "vector", numpy.full(2, n, "f")),
    "vector_norm": lambda doc, n: setattr(doc, "vector_norm", 1.0 + n),
}
THINGS = [*VALUES, *ANNOTATIONS]


@Language.component("busy")
def busy(doc):
    """With CHANGE set, each text gets one thing changed. With OPAQUE, in a class of our own."""
    seed, n = int(doc[0].text), int("CHANGE" in os.environ)
    rng, thing = random.Random(seed), THINGS[seed % len(THINGS)]
    doc.spans["claims"] = [doc[:1]]
    if thing in ANNOTATIONS:
        ANNOTATIONS[thing](doc, n)
        return doc
    value = VALUES[thing](doc, n)
    for _ in range(rng.choice([0, 0, 1, 2, 40])):
        value = rng.choice(HOLDERS)(value)
    rng.choice(PLACES)(doc, Opaque(value) if "OPAQUE" in os.environ else value)
    return doc


def write_pipeline_and_texts(folder, count):
    import spacy

    (nlp := spacy.blank("xx")).add_pipe("busy")
    nlp.to_disk(folder / "busy")
    (folder / "texts.txt").write_text("".join(f"{seed} is paid\n" for seed in range(count)))
    return folder / "busy", folder / "texts.txt"
