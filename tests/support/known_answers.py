"""Results whose right values, in data/known_answers.json, come from stock spaCy on AVX2 x86.

Stock APIs only: the task `fixtures` runs this file there.
"""

import hashlib
import itertools
import json
import sys

import numpy
import spacy
from spacy.matcher import Matcher, PhraseMatcher
from spacy.strings import StringStore, hash_string
from spacy.vectors import Vectors
from thinc import api as thinc
from thinc.loss import CosineDistance, L2Distance

from .corpus import annotated_docs, tiny_pipeline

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


def with_noise(model, scale=1):
    for position, node in enumerate(model.walk()):
        for name in node.param_names:
            node.set_param(name, noise(*node.get_param(name).shape, seed=position, scale=scale))
    return model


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
def activations():
    ops, dY = thinc.get_current_ops(), noise(40, 37, seed=1)
    results = {}
    X = noise(40, 37) * numpy.array([0.01, 1, 6, 25], "f").repeat(10)[:, None]
    for name in ("sigmoid", "softmax", "erf", "gelu", "mish", "swish", "dish", "hard_swish"):
        results[name] = digest(getattr(ops, name)(X))
    for name in ("gelu", "mish", "dish"):
        results[f"backprop_{name}"] = digest(getattr(ops, f"backprop_{name}")(dY, X))
    lengths = numpy.array([3, 0, 30, 7], "i")
    return results | {
        "softmax down": digest(ops.softmax(X, axis=0, temperature=0.7)),
        "backprop_softmax": digest(ops.backprop_softmax(ops.softmax(X), dY, temperature=0.7)),
        "softmax_sequences": digest(ops.softmax_sequences(X, lengths)),
        "reduce_mean": digest(
            ops.reduce_mean(X, lengths), ops.backprop_reduce_mean(X[:4], lengths)
        ),
    }


def exp_inputs():
    """A sweep of all bit patterns, and both sides of where the result changes its kind."""
    sweep = numpy.arange(0, 2**32, 104729, dtype="uint64").astype("uint32").view("f")
    edges = numpy.array([88.72284, -87.33655, -103.972084, 1.0397208, -22.527285], "f")
    near = (edges.view("uint32")[:, None] + numpy.arange(-40, 40)).astype("uint32").view("f")
    special = numpy.array([0, -0.0, numpy.inf, -numpy.inf, numpy.nan], "f")
    return numpy.concatenate([sweep, near.ravel(), special, noise(2000, scale=104)])


@case
def adam():
    arrays = [noise(131, seed=seed) for seed in range(4)]
    return digest(
        *thinc.get_current_ops().adam(*arrays[:3], arrays[3] ** 2, 0.9, 0.999, 1e-8, 0.01)
    )


@case
def lstm():
    sequences = [noise(length, 5, seed=length, scale=3) for length in (4, 1, 6, 4)]
    model = thinc.with_padded(thinc.LSTM(12, 5, bi=True, depth=2)).initialize(X=sequences)
    return digest(*with_noise(model).predict(sequences))


@case
def where_expf_differs():
    """glibc's expf has other values on s390x than on x86 at these two numbers alone."""
    ops = thinc.get_current_ops()
    X = numpy.array([[float.fromhex("-0x1.f8cbb2p+5"), float.fromhex("0x1.04845ep+5")]], "f")
    state, results = numpy.zeros((1, 1, 1), "f"), [ops.backprop_mish(numpy.ones_like(X), X)]
    for x, candidate in itertools.product(X[0], (0.3, 0.7, 1.1)):
        parameters = numpy.zeros(16, "f")
        parameters[4:8] = 0, 9, -x, candidate  # With no weights, each gate sees its bias alone.
        one_step = X[:, :1].copy(), numpy.ones(1, "i")
        results.append(ops.lstm_forward_inference(parameters, state, state, *one_step))
    return digest(*results)


@case
def sparse_linear():
    keys = numpy.random.RandomState(0).randint(0, 2**64, 60, dtype="uint64")
    features, results = (keys, noise(60, scale=5), numpy.array([25, 0, 35], "i")), []
    for layer in (thinc.SparseLinear(3, 16), thinc.SparseLinear_v2(3, 10)):
        scores, backprop = with_noise(layer.initialize()).begin_update(features)
        backprop(noise(3, 3))
        results += [scores, layer.get_grad("W"), layer.get_grad("b")]
    return digest(*results)


@case
def layer_sums():
    results = []
    for seed in range(8):
        X = noise(50, 24, seed=seed)
        one_output = with_noise(thinc.Linear(1, 24).initialize())
        one_output.begin_update(X)[1](X[:, :1].copy())
        attention = with_noise(thinc.ParametricAttention(24).initialize())
        ragged = thinc.Ragged(X, numpy.array([20, 30], "i"))
        results += [one_output.get_grad("b"), attention.begin_update(ragged)[1](ragged).data]
        results += [*CosineDistance()(X, X[::-1].copy()), L2Distance().get_loss(X, X * 2)]
    return digest(*results)


@case
def component_sums():
    results = []
    for seed in range(6):
        thinc.fix_random_seed(seed)
        layer = spacy.registry.layers.get("spacy.PrecomputableAffine.v1")(2, 2, 1, 2).initialize()
        results += [layer.get_param("W"), layer.get_param("b")]
    return digest(*results)


@case
def scores():
    nlp = tiny_pipeline(["textcat", "textcat_multilabel", "spancat"], width=8)
    docs = annotated_docs(nlp.vocab, 4)
    nlp.initialize(lambda: [spacy.training.Example(doc.copy(), doc) for doc in docs])
    found = {}
    for name, component in nlp.pipeline:
        with_noise(component.model, scale=0.3)
        # A word that comes three times is where a fused multiply-add shows.
        for doc in component.pipe(nlp.make_doc(f"{doc.text} no no no") for doc in docs):
            values = doc.spans["sc"].attrs["scores"] if doc.spans else list(doc.cats.values())
            found.setdefault(name, []).append(digest(values) if doc.spans else values)
    return found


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
    with numpy.errstate(all="ignore"):
        answers = {"exp": digest(numpy.exp(exp_inputs()))}
    answers.update({name: function() for name, function in CASES.items()})
    json.dump(answers, sys.stdout, indent=1)
    print()
