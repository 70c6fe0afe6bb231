"""What `check` computes, through stock APIs only.

`ci/fixtures/check_data.py` runs this file on stock x86 to get the right answers, so it may
import nothing from this package.
"""

import hashlib
import json
import zlib
from pathlib import Path
from typing import Any

import numpy
import srsly
from thinc import api as thinc

DATA = Path(__file__).with_name("data")
TEXTS = [
    "Ada Moreno wired 40 euros to Lisbon on Monday .",
    "The insurer did not pay the claim , and the bank declined the loan .",
    "Zoë opened an account in Łódź .",
]
KEYS = numpy.array([0, 1, 2**32 + 7, 2**63 + 5, 2**64 - 1, 0x0102030405060708], "uint64")


def digest(*arrays: Any) -> str:
    little = [numpy.asarray(array, array.dtype.newbyteorder("<")) for array in arrays]
    return hashlib.sha256(b"".join(array.tobytes() for array in little)).hexdigest()[:16]


def noise(*shape: int) -> Any:
    """Floats in [-1, 1) that are made by integer arithmetic, and so are the same everywhere."""
    steps = numpy.arange(1, numpy.prod(shape) + 1, dtype="uint64") + numpy.uint64(sum(shape))
    scrambled = (steps * steps * numpy.uint64(2654435761)) % numpy.uint64(2**24)
    return (scrambled.astype("float32") / numpy.float32(2**23) - numpy.float32(1)).reshape(shape)


def hashing() -> str:
    return digest(thinc.get_current_ops().hash(KEYS, 11))


def ngrams() -> str:
    return digest(*(thinc.get_current_ops().ngrams(n, KEYS) for n in (2, 3)))


def gemm() -> str:
    ops = thinc.get_current_ops()
    return digest(
        ops.gemm(noise(7, 300), noise(19, 300), trans2=True),
        ops.gemm(noise(1, 64), noise(35, 64), trans2=True),
        ops.gemm(noise(270, 9), noise(270, 17), trans1=True),
    )


def embedding() -> str:
    ops = thinc.get_current_ops()
    table, rows = noise(11, 21), (ops.hash(KEYS, 3) % 11).astype("int32")
    gathered = ops.gather_add(table, rows)
    ops.scatter_add(table, rows[:, 0].copy(), gathered)
    return digest(gathered, table)


def layer_norm() -> str:
    X = noise(40, 96)
    Y, backprop = thinc.LayerNorm(96).initialize().begin_update(X)
    return digest(Y, backprop(X))


def activations() -> str:
    ops, X = thinc.get_current_ops(), noise(20, 33) * numpy.float32(6)
    return digest(ops.softmax(X), ops.sigmoid(X), ops.gelu(X), ops.mish(X))


def adam() -> str:
    weights, gradient, mom1, mom2 = noise(4, 100)
    ops = thinc.get_current_ops()
    return digest(*ops.adam(weights, gradient, mom1, mom2**2, 0.9, 0.99, 1e-8, 0.1))


def sums() -> str:
    """With one column, a bias's gradient is a pairwise sum, which NumPy rounds by the host."""
    X, results = noise(150, 5), []
    for layer in thinc.Linear(1, 5), thinc.Relu(1, 5), thinc.Mish(1, 5):
        layer.set_param("W", noise(1, 5))
        layer.set_param("b", noise(1))
        layer.begin_update(X)[1](X[:, :1] / numpy.float32(7))
        results.append(layer.get_grad("b"))
    return digest(*results, thinc.L2Distance().get_loss(X, X / numpy.float32(3)))


def tiny_network() -> Any:
    return thinc.chain(thinc.HashEmbed(8, 16, seed=1), thinc.Maxout(8, 8), thinc.Linear(3, 8))


def saved_model() -> str:
    model = tiny_network().from_bytes((DATA / "network.bin").read_bytes())
    return digest(model.predict(KEYS))


def tiny_pipeline() -> Any:
    import spacy

    saved = zlib.decompress((DATA / "pipeline.bin").read_bytes())
    config = thinc.Config().from_bytes(srsly.msgpack_loads(saved)["config.cfg"])
    return spacy.util.load_model_from_config(config, auto_fill=True).from_bytes(saved)


def describe(doc: Any) -> str:
    labels = json.dumps([[t.text, t.tag_, t.dep_, t.head.i, t.ent_type_] for t in doc])
    scores = numpy.array(list(doc.cats.values()), "float32")
    return digest(numpy.frombuffer(labels.encode(), "uint8"), doc.tensor, scores)


def pipeline() -> str:
    return " ".join(describe(doc) for doc in tiny_pipeline().pipe(TEXTS))


def parser_scores() -> str:
    """Stock shows them only where it steps in Python. Its compiled loop has the same bits."""
    nlp, scores = tiny_pipeline(), []
    for text in TEXTS:
        doc = nlp.make_doc(text)
        for name, component in nlp.pipeline:
            if name in ("parser", "ner"):
                step, states = component.model.predict([doc]), component.moves.init_batch([doc])
                while states:
                    scores.append(step.predict(states))
                    states = component.transition_states(states, scores[-1])
            doc = component(doc)
    return digest(*scores)


THINC_CASES = hashing, ngrams, gemm, embedding, layer_norm, activations, adam, sums, saved_model
SPACY_CASES = pipeline, parser_scores
