"""For each hook, a check that fails without it. Each takes a scratch folder."""

import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy
import pytest
import spacy
import srsly
from spacy.lookups import Lookups, Table
from spacy.matcher import Matcher
from spacy.ml.models.multi_task import get_characters_loss
from spacy.pipeline import Lemmatizer
from spacy.tokens import Doc, DocBin
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc import api as thinc
from thinc.backends import get_array_ops

from thinc_endian_safe import _kernels
from thinc_endian_safe.check import cases
from thinc_endian_safe.hooks import proof
from thinc_endian_safe.hooks.arithmetic.model_ids import uncounted
from thinc_endian_safe.rules import index

from . import artifacts, checkpoints, handmade, references, similarities
from .corpus import annotated_docs
from .handmade import FOREIGN
from .helpers import KNOWN, foreign, same_bits
from .known_answers import CASES, noise

ENCODER = (cases.DATA / "transformer.pt").read_bytes()
SYMPTOMS = {}
# tests/plugins has the symptoms of these, since they need other packages.
FOR_PLUGINS = {"pkuseg", "pymorphy", "transformers", "without_pytorch"}
ONLY_ON_BIG_ENDIAN = set()


def symptom(function):
    SYMPTOMS[function.__name__] = function
    return function


def big_endian_symptom(function):
    ONLY_ON_BIG_ENDIAN.add(function.__name__)
    return symptom(function)


@symptom
def weights(folder):
    model = thinc.SparseLinear_v2(2, 16).initialize()
    features = (numpy.array([5, 9], "uint64"), numpy.ones(2, "f"), numpy.array([2], "i"))
    model.set_param("W", noise(32))
    expected = model.predict(features)
    model.set_param("W", foreign(noise(32)))
    same_bits(model.get_param("W"), noise(32))
    same_bits(model.predict(features), expected)


@symptom
def selection(folder):
    assert thinc.get_ops("cpu").name == "endian_safe"


@symptom
def cpu_ops(folder):
    assert get_array_ops(noise(1)).name == "endian_safe"


@symptom
def layer_norm(folder):
    assert CASES["layer_norm"]() == KNOWN["layer_norm"]
    # Stock is right on x86 and with NumPy 1, but its result depends on the memory layout.
    model, X = thinc.LayerNorm(96).initialize(), noise(9, 96)
    same_bits(model.predict(numpy.asfortranarray(X)), model.predict(X))


@big_endian_symptom
def ngrams(folder):
    keys = numpy.array([3, 2**40], "uint64")
    for backend in ("cpu", "numpy"):
        assert thinc.get_ops(backend).ngrams(2, keys).tolist() == [
            references.murmur2_64([3, 2**40])
        ]


@symptom
def ngram_order(folder):
    layer = spacy.registry.layers.get("spacy.extract_ngrams.v1")(2, "ORTH")
    layer.attrs["ngram_byte_order"], doc = "big", Doc(Vocab(), ["the", "loan"])
    as_read = [int.from_bytes(token.orth.to_bytes(8, "big"), "little") for token in doc]
    assert references.murmur2_64(as_read) in layer.predict([doc])[0].tolist()


@symptom
def ngrams_warning(folder):
    layer = spacy.registry.layers.get("spacy.extract_ngrams.v1")(2)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        _, backprop = layer.begin_update([Doc(Vocab(), words=["a", "b"])])
        assert not caught
        backprop(None)
    assert len(caught) == 1 and "will not be portable" in str(caught[0].message)


@symptom
def pickled_arrays(folder):
    model, adam = thinc.Linear(2, 3).initialize(), thinc.Adam()
    model._params._params[model.id, "W"] = adam.mom1[1, "W"] = foreign(noise(2, 3))
    model, adam = pickle.loads(pickle.dumps((model, adam), 5))
    same_bits(model.get_param("W"), noise(2, 3))
    same_bits(adam.mom1[1, "W"], noise(2, 3))


@symptom
def pickled_ops(folder):
    assert pickle.loads(pickle.dumps(thinc.NumpyOps())).name == "endian_safe"


@symptom
def msgpack(folder):
    doc = annotated_docs(Vocab(), 1)[0]
    message = doc.to_dict()
    message["array_body"] = handmade.tagged(foreign(message["array_body"]))
    message["tensor"] = handmade.tagged(foreign(noise(len(doc), 2)))
    loaded = Doc(Vocab()).from_bytes(srsly.msgpack_dumps(message))
    assert loaded.to_json() == doc.to_json()
    same_bits(loaded.tensor, noise(len(doc), 2))
    message["user_data_keys"] = srsly.msgpack_dumps(["scores"])
    message["user_data_values"] = srsly.msgpack_dumps([handmade.tagged(foreign(noise(2)))])
    same_bits(Doc(Vocab()).from_bytes(srsly.msgpack_dumps(message)).user_data["scores"], noise(2))


@symptom
def docs(folder):
    doc = annotated_docs(Vocab(), 1)[0]
    blank = Doc(doc.vocab, words=[token.text for token in doc])
    blank.from_array(["TAG"], foreign(doc.to_array(["TAG"])))
    assert [token.tag for token in blank] == [token.tag for token in doc]
    message = doc.to_dict() | {"tensor": foreign(noise(len(doc), 2))}
    same_bits(Doc(Vocab()).from_dict(message).tensor, noise(len(doc), 2))
    doc.user_data["nested"] = [(foreign(noise(2)),)]
    same_bits(pickle.loads(pickle.dumps(doc, 5)).user_data["nested"][0][0], noise(2))


@symptom
def docbin(folder):
    written = annotated_docs(Vocab(), 3)
    loaded = DocBin().from_bytes(handmade.packed(handmade.docbin_message(written, FOREIGN)))
    assert [len(tokens) for tokens in loaded.tokens] == [len(doc) for doc in written]
    assert [doc.to_json() for doc in loaded.get_docs(Vocab())] == [d.to_json() for d in written]


@symptom
def tables(folder):
    table = Table().from_bytes(handmade.table_bytes(FOREIGN))
    assert "loan" in table and "claim" not in table


@symptom
def kb(folder):
    loaded = artifacts.load_kb(handmade.kb_folder(folder, handmade.kb_contents(FOREIGN)))
    assert artifacts.kb_facts(loaded) == handmade.KB_FACTS


@symptom
def vectors(folder):
    native, swapped = artifacts.vocabulary(), artifacts.vocabulary()
    swapped.vectors.data = foreign(native.vectors.data)
    layer = spacy.registry.layers.get("spacy.StaticVectors.v2")(3, 4).initialize()
    outputs = [layer.predict([Doc(vocab, words=["the"])]).data for vocab in (swapped, native)]
    same_bits(*outputs)
    same_bits(swapped.vectors.data, native.vectors.data)
    for backend in ("cpu", "numpy"):
        with thinc.use_ops(backend):
            florets = [
                Vectors(data=f(noise(5, 4)), **artifacts.FLORET) for f in (foreign, numpy.array)
            ]
            same_bits(*(table.get_batch(["loan"]) for table in florets))


@symptom
def parser_loop(folder):
    with mock.patch.object(_kernels, "parse", wraps=_kernels.parse) as parse:
        cases.tiny_pipeline()(cases.TEXTS[0])
    assert parse.called


@symptom
def parser_labels(folder):
    """One thread is held halfway through a prediction, while another brings a new label."""
    nlp = cases.tiny_pipeline()
    ner, halfway, resized = nlp.get_pipe("ner"), threading.Event(), threading.Event()
    tok2vec, resize = ner.model.layers[0], ner.model.attrs["resize_output"]
    forward, was_disturbed = tok2vec._func, []

    def forward_slowly(*args, **kwargs):
        if not halfway.is_set():
            halfway.set()
            was_disturbed.append(resized.wait(1))
        return forward(*args, **kwargs)

    tok2vec._func = forward_slowly
    ner.model.attrs["resize_output"] = lambda *args: (resized.set(), resize(*args))[1]
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(nlp, cases.TEXTS[0])
        halfway.wait()
        labelled = nlp(Doc(nlp.vocab, ["Ada", "paid"], ents=["B-NEW", "O"]))
        held.exception()
    assert was_disturbed == [False] and held.result() and labelled[0].ent_type_ == "NEW"


@symptom
def fused_layers(folder):
    nlp = cases.tiny_pipeline()
    with mock.patch.object(_kernels, "layer_norm", wraps=_kernels.layer_norm) as layer_norm:
        nlp(cases.TEXTS[0])
    assert not layer_norm.called


@symptom
def matcher(folder):
    vocab = Vocab()
    matcher, doc = Matcher(vocab, validate=False), Doc(vocab, list("abc") * 100)
    matcher.add("PAIR", [[{"ORTH": first}, {"ORTH": "c"}] for first in "bdefghijklmn"])
    with mock.patch.object(index, "anchor_of", wraps=index.anchor_of) as anchor_of:
        assert len(matcher(doc)) == 100
    assert anchor_of.called


@symptom
def lemmatizer(folder):
    """Stock asks of every word again whether it is a base form."""
    lemmatizer, lookups = Lemmatizer(Vocab(), None, mode="rule"), Lookups()
    lookups.add_table("lemma_rules", {})
    lemmatizer.initialize(lookups=lookups)
    lemmatizer(Doc(lemmatizer.vocab, ["The"], pos=["DET"]))
    with mock.patch.object(lookups, "get_table", wraps=lookups.get_table) as get_table:
        doc = lemmatizer(Doc(lemmatizer.vocab, ["The"] * 20, pos=["DET"] * 20))
    assert doc[-1].lemma_ == "the" and get_table.call_count < 20


@symptom
def rulers(folder):
    """Stock counts the patterns for every text."""
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("entity_ruler")
    ruler.add_patterns([{"label": "BANK", "pattern": "Ada"}])
    with mock.patch.object(type(ruler), "__len__", autospec=True, return_value=1) as count:
        assert nlp("Ada paid").ents
    assert not count.called


@symptom
def spans(folder):
    """Stock looks at every candidate in Python."""
    nlp = spacy.blank("en")
    (spancat := nlp.add_pipe("spancat")).add_label("A")
    candidates = spancat.suggester([doc := nlp.make_doc("a b c d e")])
    scores = numpy.eye(len(candidates.data), 1, -4, "f")
    choose = spancat._make_span_group_multilabel
    with mock.patch.object(spancat, choose.__name__, wraps=choose) as chosen:
        spancat.set_annotations([doc], (candidates, scores))
    assert [each.text for each in doc.spans["sc"]] == ["e"] and len(chosen.call_args[0][1]) == 2


@symptom
def model_ids(folder):
    before = thinc.Model.global_id
    uncounted(thinc.Linear)
    assert thinc.Model.global_id == before


@symptom
def early_proofs(folder):
    spacy.blank("en")
    assert not proof.unproved


# Stock's bits are wrong for these three only if GCC compiled NumPy and Thinc with default flags,
# which is not so in the wheelhouse. So each also shows that the work reaches our kernel.


@symptom
def sparse_linear(folder):
    with mock.patch.object(_kernels, "sparse_linear", wraps=_kernels.sparse_linear) as kernel:
        assert CASES["sparse_linear"]() == KNOWN["sparse_linear"]
    assert kernel.called


@symptom
def layer_sums(folder):
    assert CASES["layer_sums"]() == KNOWN["layer_sums"]
    with mock.patch.object(_kernels, "row_sums", wraps=_kernels.row_sums) as kernel:
        thinc.L2Distance().get_loss(noise(3, 50), noise(3, 50, seed=1))
    assert kernel.called


@symptom
def component_sums(folder):
    assert CASES["component_sums"]() == KNOWN["component_sums"]
    with mock.patch.object(_kernels, "row_sums", wraps=_kernels.row_sums) as kernel:
        guesses = noise(1, 2 * 256)
        get_characters_loss(thinc.get_current_ops(), [Doc(Vocab(), words=["a"])], guesses, 2)
    assert kernel.called


@symptom
def similarity(folder):
    with mock.patch.object(_kernels, "row_sums", wraps=_kernels.row_sums) as kernel:
        doc, other = similarities.containers()[:2]
        doc.similarity(other)
    assert kernel.called


@symptom
def ranking(folder):
    assert similarities.tied_links()[0] == ["Q0"] * 5


@symptom
def torch_weights(folder):
    """An old PyTorch, which takes any checkpoint for native, is played by two functions."""
    native = checkpoints.as_written_on(sys.byteorder, ENCODER, recorded=False)
    shim = object.__new__(thinc.PyTorchShim)
    shim._model, shim._grad_scaler = None, mock.Mock()
    shim._serialize_model = lambda model: native
    shim._deserialize_model = lambda model, state, device: checkpoints.entries(state)["data/0"]
    saved = {"config": {}, "state": checkpoints.as_written_on(FOREIGN, ENCODER, recorded=False)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "torch", mock.Mock())
        patch.setattr("thinc.shims.pytorch.get_torch_default_device", mock.Mock())
        shim.from_bytes(srsly.msgpack_dumps(saved))
    assert shim._model == checkpoints.entries(native)["data/0"]
    written = checkpoints.entries(srsly.msgpack_loads(shim.to_bytes())["state"])
    assert written["data/0"] == checkpoints.entries(ENCODER)["data/0"]


@big_endian_symptom
def japanese(folder):
    try:
        spacy.blank("ja")
    except (ImportError, ValueError) as error:
        assert ("not supported on a big-endian host" in str(error)) == (sys.byteorder == "big")
