"""What users do that each byte-order hook must make right, checked without our own code.

As a program, it prints how the operations of the named hooks end, and then each hook's state.
"""

import json
import pickle
import struct
import sys
import tempfile
import traceback
import zlib
from pathlib import Path

import numpy
import spacy
import srsly
from spacy.lookups import Table
from spacy.strings import hash_string
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from thinc import api as thinc

import thinc_endian_safe

from . import artifacts, handmade, references
from .helpers import foreign, same_bits
from .known_answers import noise
from .symptoms import SYMPTOMS

WORDS = ["the", "loan", "was", "declined"]
HASHES = list(map(hash_string, WORDS))


def take_in_arrays(folder):
    same_bits(thinc.NumpyOps().asarray(foreign(noise(3))), noise(3))
    (model := thinc.Linear(2, 3).initialize()).set_grad("b", foreign(noise(2)))
    same_bits(model.get_grad("b"), noise(2))


def extract_features(folder):
    pairs = [references.murmur2_64(HASHES[start : start + 2]) for start in range(3)]
    for backend in ("cpu", "numpy"):
        with thinc.use_ops(backend):
            layer = spacy.registry.layers.get("spacy.extract_ngrams.v1")(2, "ORTH")
        assert layer.predict([Doc(Vocab(), WORDS)])[0].tolist() == sorted(HASHES + pairs)


def pickle_arrays(folder):
    model, adam, W = thinc.Linear(2, 3).initialize(), thinc.Adam(), noise(2, 3)
    model.set_param("W", W)
    adam.mom1[1, "W"] = W
    for holder in model, model.to_dict(), adam, thinc.Ragged(W, numpy.array([2], "i")):
        assert W.astype("<f4").tobytes() in pickle.dumps(holder, 5)


def write_msgpack(folder):
    written = srsly.msgpack_dumps(noise(3))
    assert b"<f4" in written and noise(3).astype("<f4").tobytes() in written


def write_docbin(folder):
    DocBin(attrs=["ORTH"], docs=[Doc(Vocab(), WORDS)]).to_disk(folder / "kept")
    message = srsly.msgpack_loads(zlib.decompress((folder / "kept").read_bytes()))
    assert message["tokens"] + message["lengths"] == struct.pack("<4Qi", *HASHES, 4)


def read_docbin(folder):
    message = {"version": "0.1", "attrs": [spacy.attrs.ORTH], "strings": WORDS, "cats": [{}]}
    message |= {"tokens": struct.pack("<4Q", *HASHES), "lengths": struct.pack("<i", 4)}
    (doc,) = DocBin().from_bytes(handmade.packed(message | {"spaces": b"\1" * 4})).get_docs(Vocab())
    assert doc.text.split() == WORDS


def read_old_docbin(folder):
    docs = [Doc(Vocab(), WORDS[:1]), Doc(Vocab(), WORDS)]
    message = {"version": "0.1", "attrs": [spacy.attrs.ORTH], "strings": WORDS, "cats": [{}, {}]}
    message |= {
        "tokens": struct.pack(">5Q", HASHES[0], *HASHES),
        "lengths": struct.pack(">2i", 1, 4),
    }
    (folder / "old").write_bytes(handmade.packed(message | {"spaces": b"\1" * 5}))
    corpus = DocBin().from_disk(folder / "old")
    assert [doc.text for doc in corpus.get_docs(Vocab())] == [doc.text for doc in docs]


def read_old_table(folder):
    assert "loan" in Table().from_bytes(handmade.table_bytes("big"))


def read_old_kb(folder):
    loaded = artifacts.load_kb(handmade.kb_folder(folder, handmade.kb_contents("big")))
    assert artifacts.kb_facts(loaded) == handmade.KB_FACTS


def write_table(folder):
    """A filter with no hash functions passes every key on x86."""
    table = Table("known", {"loan": "debt"})
    assert struct.unpack_from("<2Q", srsly.msgpack_loads(table.to_bytes())["bloom"]) == (0, 8)
    assert table.bloom.to_bytes() not in pickle.dumps(table)


def write_kb(folder):
    known = spacy.kb.InMemoryLookupKB(Vocab(), 3)
    known.add_entity("Q1", 7, [1, 2, 3])
    known.add_entity("Q2", 9, [4, 5, 6.5])
    known.add_alias("bank", ["Q1", "Q2"], [0.75, 0.25])
    known.write_contents(folder / "kept")
    assert (folder / "kept").read_bytes() == handmade.kb_contents("little")


def lemmatize(folder):
    import pymorphy3

    assert pymorphy3.MorphAnalyzer().parse("вкладами")[0].normal_form == "вклад"


def segmenter_files(folder):
    from spacy_pkuseg.model import Model

    numpy.savez(folder / "weights.npz", sizes=[1, 2], w=noise(3).astype("<f8"))
    (model := Model.load(folder)).save(folder)
    same_bits(model.w, noise(3).astype("d"))
    assert numpy.load(folder / "weights.npz")["w"].tobytes() == noise(3).astype("<f8").tobytes()
    assert noise(3).astype("<f8").tobytes() in pickle.dumps(model, 5)


def tokenize_japanese(folder):
    assert [token.text for token in spacy.blank("ja")("私が借りる")] == ["私", "が", "借りる"]


def _torch_layer():
    import torch

    return thinc.PyTorchWrapper(torch.nn.Linear(8, 8, bias=False))


def read_torch(folder):
    """The test has had stock x86 save this file."""
    layer = _torch_layer().from_disk("from-x86")
    assert layer.shims[0]._model.weight.tolist() == noise(8, 8).tolist()


def write_torch(folder):
    weight = (layer := _torch_layer()).shims[0]._model.weight
    weight.data = weight.new_tensor(noise(8, 8).tolist())
    assert noise(8, 8).astype("<f4").tobytes() in layer.to_bytes()


OPERATIONS = {
    "weights": {"read": SYMPTOMS["weights"], "take in": take_in_arrays},
    "ngrams": {"hash": SYMPTOMS["ngrams"], "features": extract_features},
    "ngram_order": {"serve old": SYMPTOMS["ngram_order"]},
    "pickled_arrays": {"read": SYMPTOMS["pickled_arrays"], "write": pickle_arrays},
    "msgpack": {"read": SYMPTOMS["msgpack"], "write": write_msgpack},
    "docbin": {"read": read_docbin, "read old": read_old_docbin, "write": write_docbin},
    "tables": {"read": SYMPTOMS["tables"], "read old": read_old_table, "write": write_table},
    "vectors": {"read": SYMPTOMS["vectors"]},
    "kb": {"read": SYMPTOMS["kb"], "read old": read_old_kb, "write": write_kb},
    "pymorphy": {"read": lemmatize},
    "pkuseg": {"files": segmenter_files},
    "japanese": {"tokenize": tokenize_japanese},
    "torch_weights": {"read": read_torch, "write": write_torch},
}


def _outcome(operation):
    with tempfile.TemporaryDirectory() as name:
        (kept := Path(name, "kept")).write_bytes(b"earlier")
        try:
            operation(Path(name))
        except thinc_endian_safe.ByteOrderError:
            return "refused" if kept.read_bytes() == b"earlier" else "refused too late"
        except Exception:
            return traceback.format_exc()
    return "right"


if __name__ == "__main__":
    # The operations come first, so that each is what sets off its own proof.
    ends = {
        hook: {name: _outcome(each) for name, each in OPERATIONS[hook].items()}
        for hook in sys.argv[1:]
    }
    rows = (row for row in thinc_endian_safe.status()["hooks"] if row["name"] in ends)
    print(json.dumps({row["name"]: {**row, "operations": ends[row["name"]]} for row in rows}))
