"""N-gram classifiers, through stock APIs only.

As a program, `train FOLDER` saves some with their scores, and `serve FOLDER...` loads them all in
one process and prints how far each is from its own scores.
"""

import json
import pickle
import sys
from pathlib import Path

import spacy
from spacy.ml.extract_ngrams import extract_ngrams
from spacy.training import Example
from thinc import api as thinc

from .corpus import _tok2vec, annotated_docs

TEXTS = [doc.text for doc in annotated_docs(spacy.vocab.Vocab(), 12)]


@spacy.registry.architectures("test.BagOf.v1")
def bag_of(attr: str, nO=None):
    table = thinc.SparseLinear_v2(nO, 2**14)
    model = thinc.chain(extract_ngrams(2, spacy.attrs.IDS[attr]), table, thinc.Logistic())
    model.attrs["multi_label"] = True
    return model


def bow(version, ngram_size=2, **options):
    options |= {"exclusive_classes": False, "ngram_size": ngram_size, "no_output_layer": False}
    return {"@architectures": f"spacy.TextCatBOW.v{version}", **options}


ENSEMBLE_V1 = {"exclusive_classes": False, "ngram_size": 2, "pretrained_vectors": None}
ENSEMBLE_V1 |= {"width": 8, "embed_size": 20, "conv_depth": 1, "window_size": 1, "dropout": None}
MODELS = {
    "v1": bow(1),
    "v2": bow(2),
    "v3": bow(3, length=2**14),
    "trigrams": bow(3, 3, length=2**14),
    "ensemble-v1": {"@architectures": "spacy.TextCatEnsemble.v1", **ENSEMBLE_V1},
    "ensemble-v2": {"tok2vec": _tok2vec(8), "linear_model": bow(3, length=2**14)},
    **{attr: {"@architectures": "test.BagOf.v1", "attr": attr} for attr in ("SHAPE", "LENGTH")},
}


def learn(nlp, optimizer=None, steps=4):
    cats = [{"odd": at % 2, "early": at < 5} for at in range(len(TEXTS))]
    examples = [Example.from_dict(nlp.make_doc(t), {"cats": c}) for t, c in zip(TEXTS, cats)]
    optimizer = optimizer or nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.02
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer)
    return nlp


def untrained(model):
    (nlp := spacy.blank("xx")).add_pipe("textcat_multilabel", "cats", config={"model": model})
    return nlp


def scores(nlp):
    return [doc.cats["odd"] for doc in nlp.pipe(TEXTS)]


def save(nlp, folder):
    nlp.to_disk(folder)
    folder.with_suffix(".bin").write_bytes(nlp.to_bytes())
    folder.with_suffix(".pickle").write_bytes(pickle.dumps(nlp, 4))
    folder.with_suffix(".json").write_text(json.dumps(scores(nlp)))
    return folder


def _from_bytes(folder):
    config = spacy.util.load_config(folder / "config.cfg")
    nlp = spacy.util.load_model_from_config(config)
    return nlp.from_bytes(folder.with_suffix(".bin").read_bytes())


LOADERS = {
    "disk": spacy.load,
    "bytes": _from_bytes,
    "pickle": lambda folder: pickle.loads(folder.with_suffix(".pickle").read_bytes()),
}


def distance(nlp, folder):
    expected = json.loads(folder.with_suffix(".json").read_text())
    return max(abs(one - other) for one, other in zip(scores(nlp), expected))


if __name__ == "__main__":
    command, *roots = sys.argv[1], *map(Path, sys.argv[2:])
    if command == "train":
        roots[0].mkdir()
        for name in "v1", "v3", "ensemble-v2":
            save(learn(untrained(MODELS[name])), roots[0] / name)
    else:
        folders = [folder for root in roots for folder in root.iterdir() if folder.is_dir()]
        loaded = {(each, way): load(each) for each in folders for way, load in LOADERS.items()}
        print(json.dumps({f"{at} {way}": distance(nlp, at) for (at, way), nlp in loaded.items()}))
