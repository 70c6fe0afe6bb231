"""Results whose right values, in data/known_answers.json, come from stock spaCy on AVX2 x86.

Stock APIs only: `ci/fixtures/generate` runs this file there.
"""

import hashlib
import json
import sys

import numpy
import spacy
from spacy.matcher import Matcher, PhraseMatcher
from spacy.strings import StringStore, hash_string
from spacy.vectors import Vectors
from thinc import api as thinc

SENTENCES = [
    "The Bank of Lisbon didn't approve Zoë's $40,000 loan on Monday.",
    "Claims rose 3.5% in Łódź. Nobody at the insurer could say why!",
    "ok",
]
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def digest(*arrays):
    arrays = map(numpy.asarray, arrays)
    data = b"".join(array.astype(array.dtype.newbyteorder("<")).tobytes() for array in arrays)
    return hashlib.sha256(data).hexdigest()[:16]


def noise(*shape, seed=0, scale=1):
    steps = numpy.random.RandomState(seed).randint(-(2**23), 2**23, shape)
    return (steps / 2**23 * scale).astype("f")


def describe(doc):
    fields = ("text", "tag_", "pos_", "lemma_", "dep_", "ent_iob_", "ent_type_")
    rows = [[t.head.i, str(t.morph), *(getattr(t, name) for name in fields)] for t in doc]
    return [digest(list(json.dumps(rows).encode())), digest(doc.tensor)]


def real_pipeline(nlp):
    return [describe(doc) for doc in nlp.pipe(SENTENCES)]


@case
def en_core_web_sm():
    return real_pipeline(spacy.load("en_core_web_sm"))


@case
def en_core_web_md():
    return real_pipeline(spacy.load("en_core_web_md"))


@case
def gemm():
    ops, results = thinc.get_current_ops(), []
    for m, n, k in [(1, 50, 96), (25, 33, 288), (53, 290, 17), (5, 3, 600), (2, 1, 1)]:
        for trans1, trans2 in [(False, False), (False, True), (True, False), (True, True)]:
            x = noise(*((k, m) if trans1 else (m, k)), seed=1)
            y = noise(*((n, k) if trans2 else (k, n)), seed=2)
            results.append(ops.gemm(x, y, trans1=trans1, trans2=trans2))
    return digest(*results)


@case
def layer_norm():
    results = []
    for width in (2, 7, 8, 31, 96, 128, 129, 300, 1031):
        model = thinc.LayerNorm(width).initialize()
        model.set_param("G", noise(width, seed=1))
        model.set_param("b", noise(width, seed=2))
        Y, backprop = model.begin_update(noise(9, width, scale=5))
        results += [Y, backprop(noise(9, width, seed=3)), model.get_grad("G"), model.get_grad("b")]
    return digest(*results)


@case
def key_hashes():
    ops = thinc.get_current_ops()
    keys = numpy.random.RandomState(0).randint(0, 2**64, 50, dtype="uint64")
    return digest(ops.hash(keys, 7), *(ops.ngrams(n, keys) for n in (1, 2, 5)))


@case
def neutral_hashes():
    """Hashes that upstream already gets right in both orders. This pins that it stays so."""
    words = ["", "a", "Zoë", "eight ch", "a string of more than sixteen bytes"]
    store = StringStore(words)
    floret = Vectors(data=noise(97, 1), mode="floret", minn=2, maxn=3, hash_count=4)
    sparse = thinc.SparseLinear_v2(1, 64).initialize()
    sparse.set_param("W", numpy.arange(64, dtype="f"))
    keys = numpy.array([hash_string(word) for word in words], "uint64")
    return {
        "strings": [hash_string(word) for word in words],
        "stored": [store[store[word]] for word in words],
        "floret": [floret._get_ngram_hashes(word) for word in words],
        "sparse": sparse.predict((keys, numpy.ones(5, "f"), numpy.ones(5, "i"))).tolist(),
        "numpy_ops": thinc.NumpyOps().hash(keys, 1).tolist(),
    }


@case
def neutral_matchers():
    nlp = spacy.blank("xx")
    doc = nlp(SENTENCES[0])
    matcher, phrases = Matcher(nlp.vocab), PhraseMatcher(nlp.vocab, attr="LOWER")
    matcher.add("of", [[{"IS_TITLE": True}, {"LOWER": "of"}, {"OP": "+", "IS_TITLE": True}]])
    phrases.add("day", [nlp("on monday")])
    doc.spans["found"] = matcher(doc, as_spans=True) + phrases(doc, as_spans=True)
    return [[span.text for span in doc.spans["found"]], digest(list(doc.spans.to_bytes()))]


if __name__ == "__main__":
    json.dump({name: function() for name, function in CASES.items()}, sys.stdout, indent=1)
    print()
